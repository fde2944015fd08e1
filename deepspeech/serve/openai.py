"""POST /v1/audio/transcriptions, as OpenAI's clients call it."""

import json
import math
import zlib
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AsyncExitStack, aclosing
from statistics import fmean
from typing import Any

from starlette.concurrency import iterate_in_threadpool, run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from deepspeech.audio import describe_loss
from deepspeech.recognize import Recognizer, Segment, Transcript, Word
from deepspeech.recognize.formats import FORMATS as WRITERS
from deepspeech.recognize.formats import as_txt
from deepspeech.recognize.recognizer import Update
from deepspeech.serve import uploads
from deepspeech.serve.playback import Playback
from deepspeech.serve.service import UPLOAD, Refusal, Service, name_of
from deepspeech.text import NO_RULES, choose_language
from deepspeech.transcript import segment_fields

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
                model, has_logprobs = "".join(_strings(form, "model")[:1]), "logprobs" in _strings(form, "include")
                recognizer = await run_in_threadpool(service.recognizer_for, _strings(form, "keywords"), 1, model)
                upload, kind, granularities = _checked(form, recognizer)
                is_streamed = not {"true", "1"}.isdisjoint(map(str.lower, _strings(form, "stream")))
                playback = Playback()
                tap = playback.add if is_streamed and "audio" in _strings(form, "include") else None
                steps = await stack.enter_async_context(
                    aclosing(uploads.transcribe(service, recognizer, upload, request, tap))
                )
                if is_streamed:
                    return await events.relay(steps, playback, recognizer.alphabet.separator, has_logprobs)
                (transcript,) = [update.transcript async for update in steps if update.transcript]
            response = _answer(transcript, recognizer, kind, granularities, has_logprobs)
        except Refusal as refusal:
            if events.begun:
                return await events.send(refusal.body, last=True)
            response = refusal.response()
        await response(scope, receive, send)


def _checked(form: FormData, recognizer: Recognizer) -> tuple[UploadFile, str, list[str]]:
    if not isinstance(upload := form.get("file"), UploadFile):
        raise Refusal(400, "send the recording as a multipart file named 'file'", "file")
    if (kind := form.get("response_format", "json")) not in FORMATS:
        raise Refusal(400, f"response_format must be one of {', '.join(FORMATS)}", "response_format")
    granularities = _strings(form, "timestamp_granularities")
    if granularities and (kind != "verbose_json" or not {"word", "segment"}.issuperset(granularities)):
        message = "timestamp_granularities are word and segment, and need response_format=verbose_json"
        raise Refusal(400, message, "timestamp_granularities")
    own = recognizer.settings.language
    names = _strings(form, "language") + _strings(form, "languages")
    asked = [own if name == own else choose_language(name, []) for name in names]
    if own not in (None, NO_RULES) and asked and own not in asked and None not in asked:
        raise Refusal(400, f"this server's model knows only the language {own!r}", "language")
    return upload, str(kind), granularities or ["segment"]


def _answer(
    transcript: Transcript, recognizer: Recognizer, kind: str, granularities: list[str], has_logprobs: bool
) -> Response:
    headers = {"X-Audio-Damage": describe_loss(transcript.lost)} if transcript.lost else None
    if kind in RAW:
        write, media_type = RAW[kind]
        return PlainTextResponse(write(transcript), headers=headers, media_type=media_type)
    fields: dict[str, Any] = {
        "text": transcript.text,
        **_logprobs(transcript.words, recognizer.alphabet.separator, has_logprobs),
    }
    if kind == "verbose_json":
        language = recognizer.settings.language or NO_RULES
        fields |= {"task": "transcribe", "language": language, "duration": transcript.duration}
        fields["model"] = name_of(recognizer)
        if "segment" in granularities:
            fields["segments"] = [_verbose(i, segment) for i, segment in enumerate(transcript.segments)]
        if "word" in granularities:
            fields["words"] = [{"word": w.text, "start": w.start, "end": w.end} for w in transcript.words]
    return JSONResponse(fields, headers=headers)


class _Events:
    """Server-sent events. The status waits for the first, so that bad audio is still a 400."""

    def __init__(self, send: Send) -> None:
        self._send, self.begun = send, False

    async def relay(
        self, steps: AsyncGenerator[Update, None], playback: Playback, separator: str, has_logprobs: bool
    ) -> None:
        goes_on = False
        async for segment, share, transcript in steps:
            async for audio in iterate_in_threadpool(playback.drain()):
                await self.send({"type": "transcript.audio.delta", "audio": audio, "progress": round(share, 4)})
            if segment:
                delta = {"delta": separator * goes_on + segment.text, "segment": segment_fields(segment)}
                delta |= _logprobs(segment.words, separator, has_logprobs, goes_on)
                goes_on = True
                await self.send({"type": "transcript.text.delta", **delta, "progress": round(share, 4)})
            elif transcript:
                more = {"damage": describe_loss(transcript.lost)} if transcript.lost else {}
                more |= _logprobs(transcript.words, separator, has_logprobs)
                await self.send({"type": "transcript.text.done", "text": transcript.text, **more}, last=True)

    async def send(self, event: dict[str, Any], last: bool = False) -> None:
        if not self.begun:
            self.begun = True
            await self._send({"type": "http.response.start", "status": 200, "headers": EVENT_HEADERS})
        body = f"data: {json.dumps(event)}\n\n".encode()
        await self._send({"type": "http.response.body", "body": body, "more_body": not last})


def _logprobs(words: Sequence[Word], separator: str, is_wanted: bool, goes_on: bool = False) -> dict[str, Any]:
    """A token is a word, with the space before it."""
    tokens = ((separator * (goes_on or i > 0) + word.text, word) for i, word in enumerate(words))
    entries = ({"token": text, "logprob": _log(word), "bytes": list(text.encode())} for text, word in tokens)
    return {"logprobs": list(entries)} if is_wanted else {}


def _log(word: Word) -> float:
    return math.log(max(word.confidence, 1e-3))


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
        "avg_logprob": fmean(map(_log, segment.words)),
        "compression_ratio": len(text) / len(zlib.compress(text)),
        "no_speech_prob": 0.0,
    }
