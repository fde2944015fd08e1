"""Live audio over a WebSocket, in the protocol of Vosk's server."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from deepspeech.decode.phrases import OTHER_SPEECH
from deepspeech.errors import InputError
from deepspeech.recognize import Recognizer, Segment, Stream
from deepspeech.serve.places import Place
from deepspeech.serve.service import MAX_LISTED_LETTERS, STREAM, Refusal, Service
from deepspeech.text.spoken_numbers import DIGITS

DEFAULTS = {"sample_rate": 8000, "words": True, "max_alternatives": 0, "phrase_list": []}  # Vosk's
DEFAULTS |= {"written": False}  # our own, for the page
MAX_ALTERNATIVES = 20
NORMAL, GOING_AWAY, BAD_MESSAGE = 1000, 1001, 1008  # close codes
MAX_REASON = 120  # bytes


async def converse(service: Service, socket: WebSocket) -> None:
    accepted = False
    with suppress(WebSocketDisconnect):
        try:
            with service.admitted(STREAM, socket) as place, suppress(WebSocketDisconnect):
                if not place.take():
                    raise service.full(STREAM)
                await socket.accept()
                accepted = True
                await socket.close(await _Conversation(service, place, socket).run())
        except Refusal as refusal:
            if accepted:
                await socket.close(BAD_MESSAGE, str(refusal).encode()[:MAX_REASON].decode(errors="ignore"))
            else:
                await socket.send_denial_response(refusal.response())


class _Conversation:
    def __init__(self, service: Service, place: Place, socket: WebSocket) -> None:
        self._service, self._place, self._socket = service, place, socket
        self._config: dict[str, Any] = dict(DEFAULTS)
        self._stream: Stream | None = None

    async def run(self) -> int:
        """Answer each audio message once, since clients wait for that. Returns the close code."""
        while (message := await self._receive()) is not None:
            if isinstance(message, bytes):
                await self._reply(self._hear, message)
            elif "config" in message:
                self._configure(message["config"])
            elif "eof" in message or "reset" in message:
                await self._reply(self._finish)
                if "eof" in message:
                    return NORMAL
            else:
                raise InputError("a text message must hold config, eof or reset")
        await self._reply(self._finish)
        return GOING_AWAY

    async def _receive(self) -> bytes | dict[str, Any] | None:
        """None if the server is stopping or the client has been silent for too long."""
        receiving = asyncio.ensure_future(self._place.receive(self._socket.receive))
        stopping = asyncio.ensure_future(self._service.closing.wait())
        try:
            await asyncio.wait([receiving, stopping], return_when=asyncio.FIRST_COMPLETED)
            if not receiving.done() or (message := receiving.result()) is None:
                return None
        finally:
            receiving.cancel()
            stopping.cancel()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        if message.get("text") is None:
            return bytes(message["bytes"])
        with suppress(ValueError, RecursionError):
            if isinstance(fields := json.loads(message["text"]), dict):
                return fields
        raise InputError("a text message must be a JSON object")

    def _configure(self, given: Any) -> None:
        if not isinstance(given, dict):
            raise InputError("config must be a JSON object")
        config = self._config | {name: given[name] for name in DEFAULTS if given.get(name) is not None}
        if config["max_alternatives"] not in range(MAX_ALTERNATIVES + 1):
            raise InputError(f"max_alternatives must be from 0 to {MAX_ALTERNATIVES}")
        if not isinstance(config["phrase_list"], list) or not all(isinstance(x, str) for x in config["phrase_list"]):
            raise InputError("phrase_list must be a list of strings")
        if self._stream and config | {"words": None} != self._config | {"words": None}:
            raise InputError("config must come before the audio")
        self._config = config

    async def _reply(self, work: Any, *arguments: bytes) -> None:
        async with self._service.stream_turns:
            reply = await run_in_threadpool(work, *arguments)
        await self._socket.send_text(json.dumps(reply, ensure_ascii=False))

    def _hear(self, data: bytes) -> dict[str, Any]:
        config = self._config
        if self._stream is None:
            self._stream = self._recognizer().stream(config["sample_rate"])
        self._service.audio.labels(STREAM).inc(len(data) / 2 / config["sample_rate"])
        segments = self._stream.feed(data)
        return self._final(segments) if segments else {"partial": self._stream.partial}

    def _recognizer(self) -> Recognizer:
        config, listed = self._config, self._config["phrase_list"]
        if sum(map(len, listed)) > MAX_LISTED_LETTERS:
            raise Refusal(413, f"phrase_list has over {MAX_LISTED_LETTERS:,} letters")
        recognizer = self._service.recognizer_for([], int(config["max_alternatives"]))
        phrases = list(filter(None, map(recognizer.normalize, listed)))
        # Vosk's examples pass their words as one string, and digits in groups, and count on any order.
        bags = [x for x in phrases if len(phrases) == 1 or DIGITS.keys() >= set(x.split())]
        if phrases := [*phrases, *" ".join(bags).split()]:
            return recognizer.with_phrases(phrases + [OTHER_SPEECH] * (OTHER_SPEECH in " ".join(listed)))
        return recognizer if config["written"] else recognizer.as_spoken()

    def _finish(self) -> dict[str, Any]:
        return self._final(self._stream.finish() if self._stream else [])

    def _final(self, segments: list[Segment]) -> dict[str, Any]:
        """One reply, however many segments a long message has closed."""
        if not (wanted := int(self._config["max_alternatives"])):
            return self._result(segments)
        choices = [(x.segment, x.score) for x in segments[-1].alternatives] if segments else []
        results = [self._result([*segments[:-1], last]) | {"confidence": score} for last, score in choices[:wanted]]
        return {"alternatives": results or [self._result(segments) | {"confidence": 0.0}]}

    def _result(self, segments: list[Segment]) -> dict[str, Any]:
        words = [word for segment in segments for word in segment.words]
        fields: dict[str, Any] = {"text": self._service.recognizer.alphabet.join(word.text for word in words)}
        if words and self._config["words"]:
            fields["result"] = [{"word": w.text, "start": w.start, "end": w.end, "conf": w.confidence} for w in words]
        return fields
