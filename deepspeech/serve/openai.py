"""POST /v1/audio/transcriptions, as OpenAI's clients call it."""

import json
import math
import zlib
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack, aclosing
from statistics import fmean
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from deepspeech.audio import describe_loss
from deepspeech.recognize import Segment, Transcript
from deepspeech.recognize.formats import FORMATS as WRITERS
from deepspeech.recognize.formats import as_txt, segment_fields
from deepspeech.recognize.recognizer import Update
from deepspeech.serve import uploads
from deepspeech.serve.service import UPLOAD, Refusal, Service
from deepspeech.text import NO_RULES, choose_language

RAW: dict[str, tuple[Callable[[Transcript], str], str]] = {
    "text": (as_txt, "text/plain"),
    "srt": (WRITERS["srt"], "text/plain"),
    "vtt": (WRITERS["vtt"], "text/vtt"),
}
FORMATS = ("json", "verbose_json", *RAW)
EVENT_HEADERS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-store")]


class Transcriptions:
    """A plain ASGI endpoint, so that the request holds its place and its file until the last event is sent."""

    def __init__(self, service: Service) -> None:
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        service, request, events = self._service, Request(scope, receive), _Events(send)
        try:
            async with AsyncExitStack() as stack:
                place = stack.enter_context(service.admitted(UPLOAD, request))
                form = await uploads.read_form(service, place, request)
                stack.push_async_callback(form.close)
                stack.enter_context(service.seconds.time())
                upload, kind, granularities = self._checked(form)
                recognizer = await run_in_threadpool(service.recognizer_for, _strings(form, "keywords"))
                steps = await stack.enter_async_context(
                    aclosing(uploads.transcribe(service, recognizer, upload, request))
                )
                if {"true", "1"}.intersection(map(str.lower, _strings(form, "stream"))):
                    return await events.relay(steps, recognizer.alphabet.separator)
                (transcript,) = [update.transcript async for update in steps if update.transcript]
            response = self._answer(transcript, kind, granularities)
        except Refusal as refusal:
            if events.begun:
                return await events.send(refusal.body, last=True)
            response = refusal.response()
        await response(scope, receive, send)

    def _checked(self, form: FormData) -> tuple[UploadFile, str, list[str]]:
        if not isinstance(upload := form.get("file"), UploadFile):
            raise Refusal(400, "send the recording as a multipart file named 'file'", "file")
        if (kind := form.get("response_format", "json")) not in FORMATS:
            raise Refusal(400, f"response_format must be one of {', '.join(FORMATS)}", "response_format")
        granularities = _strings(form, "timestamp_granularities")
        if granularities and (kind != "verbose_json" or not {"word", "segment"}.issuperset(granularities)):
            message = "timestamp_granularities are word and segment, and need response_format=verbose_json"
            raise Refusal(400, message, "timestamp_granularities")
        own = self._service.recognizer.settings.language
        names = _strings(form, "language") + _strings(form, "languages")
        asked = [own if name == own else choose_language(name, []) for name in names]
        if own not in (None, NO_RULES) and asked and own not in asked and None not in asked:
            raise Refusal(400, f"this server's model knows only the language {own!r}", "language")
        return upload, str(kind), granularities or ["segment"]

    def _answer(self, transcript: Transcript, kind: str, granularities: list[str]) -> Response:
        headers = {"X-Audio-Damage": describe_loss(transcript.lost)} if transcript.lost else None
        if kind in RAW:
            write, media_type = RAW[kind]
            return PlainTextResponse(write(transcript), headers=headers, media_type=media_type)
        fields: dict[str, Any] = {"text": transcript.text}
        if kind == "verbose_json":
            language = self._service.recognizer.settings.language or NO_RULES
            fields |= {"task": "transcribe", "language": language, "duration": transcript.duration}
            fields["model"] = self._service.model_name
            if "segment" in granularities:
                fields["segments"] = [_verbose(i, segment) for i, segment in enumerate(transcript.segments)]
            if "word" in granularities:
                fields["words"] = [{"word": w.text, "start": w.start, "end": w.end} for w in transcript.words]
        return JSONResponse(fields, headers=headers)


class _Events:
    """Server-sent events. The status waits for the first, so that bad audio is still a 400."""

    def __init__(self, send: Send) -> None:
        self._send, self.begun = send, False

    async def relay(self, steps: AsyncGenerator[Update, None], separator: str) -> None:
        async for segment, share, transcript in steps:
            if segment:
                delta = {"delta": separator * self.begun + segment.text, "segment": segment_fields(segment)}
                await self.send({"type": "transcript.text.delta", **delta, "progress": round(share, 4)})
            elif transcript:
                damage = {"damage": describe_loss(transcript.lost)} if transcript.lost else {}
                await self.send({"type": "transcript.text.done", "text": transcript.text, **damage}, last=True)

    async def send(self, event: dict[str, Any], last: bool = False) -> None:
        if not self.begun:
            self.begun = True
            await self._send({"type": "http.response.start", "status": 200, "headers": EVENT_HEADERS})
        body = f"data: {json.dumps(event)}\n\n".encode()
        await self._send({"type": "http.response.body", "body": body, "more_body": not last})


def _strings(form: FormData, name: str) -> list[str]:
    """Clients write a list as repeated fields, with or without brackets."""
    return [value for value in [*form.getlist(name), *form.getlist(f"{name}[]")] if value and isinstance(value, str)]


def _verbose(number: int, segment: Segment) -> dict[str, Any]:
    text = segment.text.encode()
    return {
        "id": number,
        "seek": round(100 * segment.start),
        "start": segment.start,
        "end": segment.end,
        "text": segment.text,
        "tokens": [],
        "temperature": 0.0,
        "avg_logprob": fmean(math.log(max(word.confidence, 1e-3)) for word in segment.words),
        "compression_ratio": len(text) / len(zlib.compress(text)),
        "no_speech_prob": 0.0,
    }
