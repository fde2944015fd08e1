"""Live audio over a WebSocket, in the protocol of Vosk's server."""

import asyncio
import json
from contextlib import suppress
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from deepspeech.audio.samples import check_rate
from deepspeech.decode.phrases import OTHER_SPEECH
from deepspeech.errors import InputError
from deepspeech.recognize import Recognizer, Segment, Stream
from deepspeech.serve.places import Place
from deepspeech.serve.service import MAX_LISTED_LETTERS, STREAM, Refusal, Service
from deepspeech.text.spoken_numbers import DIGITS

DEFAULTS = {"words": True, "max_alternatives": 0, "phrase_list": []}  # Vosk's
DEFAULTS |= {"written": False, "keywords": [], "model_name": ""}  # our own; Vosk's `model` is a path
MAX_ALTERNATIVES = 20
SILENCE = 5.0  # seconds without speech, after which Vosk gives an empty result, and a telephone menu moves on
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
        self._config: dict[str, Any] = DEFAULTS | {"sample_rate": service.sample_rate}
        self._is_reset = False
        self._in_use: dict[str, Any] = self._config  # a config in the midst of audio waits for a reset
        self._seconds = self._offset = self._answered = 0.0  # now, at the stream's start, and at the last final result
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
        config = self._config | {name: given[name] for name in self._config if given.get(name) is not None}
        for name, kind in (("sample_rate", float), ("max_alternatives", int)):  # Vosk takes them as strings too
            try:
                config[name] = kind(config[name])
            except (ValueError, TypeError, OverflowError):
                raise InputError(f"{name} must be a number") from None
        check_rate(config["sample_rate"])
        config["max_alternatives"] = min(max(config["max_alternatives"], 0), MAX_ALTERNATIVES)
        for name in ("phrase_list", "keywords"):
            if not isinstance(config[name], list) or not all(isinstance(x, str) for x in config[name]):
                raise InputError(f"{name} must be a list of strings")
        if not isinstance(config["model_name"], str):
            raise InputError("model_name must be a string")
        self._config = config

    async def _reply(self, work: Any, *arguments: bytes) -> None:
        async with self._service.stream_turns:
            reply = await run_in_threadpool(work, *arguments)
        await self._socket.send_text(json.dumps(reply, ensure_ascii=False))

    def _hear(self, data: bytes) -> dict[str, Any]:
        if self._stream is None or (self._is_reset and self._config != self._in_use):
            self._in_use, self._offset = self._config, self._seconds
            self._stream = self._recognizer().stream(self._config["sample_rate"])
        seconds, self._is_reset = len(data) / 2 / self._in_use["sample_rate"], False
        self._service.audio.labels(STREAM).inc(seconds)
        self._seconds += seconds
        segments = self._stream.feed(data)
        if segments or (self._seconds - self._answered >= SILENCE and not self._stream.partial):
            return self._final(segments)
        return {"partial": self._stream.partial}

    def _recognizer(self) -> Recognizer:
        config, listed = self._config, self._config["phrase_list"]
        if sum(map(len, listed)) > MAX_LISTED_LETTERS:
            raise Refusal(413, f"phrase_list has over {MAX_LISTED_LETTERS:,} letters")
        recognizer = self._service.recognizer_for(config["keywords"], config["max_alternatives"], config["model_name"])
        phrases = list(map(recognizer.normalize, filter(None, map(recognizer.spellable, listed))))
        # Vosk's examples pass their words as one string, and digits in groups, and count on any order.
        bags = [x for x in phrases if len(phrases) == 1 or DIGITS.keys() >= set(x.split())]
        if phrases := [*phrases, *" ".join(bags).split()]:
            return recognizer.with_phrases(phrases + [OTHER_SPEECH] * (OTHER_SPEECH in " ".join(listed)))
        return recognizer if config["written"] else recognizer.as_spoken()

    def _finish(self) -> dict[str, Any]:
        self._is_reset = True
        return self._final(self._stream.finish() if self._stream else [])

    def _final(self, segments: list[Segment]) -> dict[str, Any]:
        """One reply, however many segments a long message has closed."""
        self._answered = self._seconds
        if not (wanted := (self._in_use if self._stream else self._config)["max_alternatives"]):
            return self._result(segments)
        choices = [(x.segment, x.score) for x in segments[-1].alternatives] if segments else []
        results = [self._result([*segments[:-1], last]) | {"confidence": score} for last, score in choices[:wanted]]
        return {"alternatives": results or [self._result(segments) | {"confidence": 0.0}]}

    def _result(self, segments: list[Segment]) -> dict[str, Any]:
        words = [word for segment in segments for word in segment.words]
        alphabet = self._service.model(self._in_use["model_name"]).alphabet
        fields: dict[str, Any] = {"text": alphabet.join(word.text for word in words)}
        if words and self._config["words"]:
            fields["result"] = [
                {
                    "word": w.text,
                    "start": round(w.start + self._offset, 3),
                    "end": round(w.end + self._offset, 3),
                    "conf": w.confidence,
                }
                for w in words
            ]
        return fields
