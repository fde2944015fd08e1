"""Receiving an upload and transcribing it, within the limits."""

from collections.abc import AsyncGenerator, Callable, Iterator
from typing import Any

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from deepspeech.audio import SAMPLE_RATE, Reader
from deepspeech.errors import InputError
from deepspeech.recognize import Recognizer
from deepspeech.recognize.pipeline import Recording
from deepspeech.recognize.recognizer import Update
from deepspeech.serve.places import Place
from deepspeech.serve.service import UPLOAD, Refusal, Service

MAX_FIELDS, MAX_FIELD_BYTES = 2000, 1 << 18
HUNG_UP = 499
SHORT_SECONDS = 30  # of audio; an upload counts as long once more has been read

Tap = Callable[[np.ndarray], None]  # gets each block of samples on its way to the recognizer


def limited(service: Service, place: Place, request: Request, megabytes: float) -> Request:
    """The request, with a body that takes a place when it begins, and is refused once it is too large or too slow."""
    left, too_large = megabytes * 1e6, Refusal(413, f"the upload is over the server's limit of {megabytes:g} MB")
    if int(request.headers.get("content-length", 0)) > left:
        raise too_large

    async def receive() -> Message:
        nonlocal left
        if (message := await place.receive(request.receive)) is None:
            raise Refusal(408, "the upload stalled")
        if message["type"] == "http.disconnect":
            raise Refusal(HUNG_UP, "the client hung up")
        if not place.take():
            raise service.full(UPLOAD)
        if (left := left - len(message.get("body", b""))) < 0:
            raise too_large
        return message

    return Request(request.scope, receive)


async def read_form(service: Service, place: Place, request: Request) -> FormData:
    try:
        request = limited(service, place, request, service.limits.upload_mb)
        return await request.form(max_files=1, max_fields=MAX_FIELDS, max_part_size=MAX_FIELD_BYTES)
    except HTTPException as error:
        raise Refusal(400, error.detail) from error
    except ValueError as error:
        raise Refusal(400, f"the body is not a valid multipart form ({error})") from error
    except OSError as error:
        raise Refusal(507, f"the server cannot store the upload: {error.strerror}") from error


async def transcribe(
    service: Service, recognizer: Recognizer, upload: UploadFile, request: Request, tap: Tap | None = None
) -> AsyncGenerator[Update, None]:
    """Give each step, taking a turn for each. The work stops if the client hangs up."""
    # The reply tells of damage. The log must not, since a file's name can be personal.
    reader = Reader(upload.file, name=(upload.filename or "the file")[:200], warns=False)
    read = _Meter(service.limits.hours, reader, tap)
    service.transcribing += 1
    recognizer.threads = max(service.recognizer.threads // service.transcribing, 1)
    steps: Any = recognizer.follow([Recording(map(read.within_limit, reader.tracks()), reader=reader)])
    try:
        while not await request.is_disconnected():
            async with service.turn(is_long=read.seconds > SHORT_SECONDS):
                update = await run_in_threadpool(_next, steps)
            yield update
            if update.transcript:
                service.audio.labels(UPLOAD).inc(update.transcript.duration)
                return
        raise Refusal(HUNG_UP, "the client hung up")
    finally:
        service.transcribing -= 1
        await run_in_threadpool(steps.close)  # it waits for the pieces that are running


def _next(steps: Iterator[Update | InputError]) -> Update:
    if isinstance(update := next(steps), InputError):
        raise update
    return update


class _Meter:
    """Counts the audio that has been decoded."""

    def __init__(self, hours: float, reader: Reader, tap: Tap | None) -> None:
        self._hours, self._reader, self._tap, self.seconds = hours, reader, tap, 0.0

    def within_limit(self, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        for block in blocks:
            self.seconds += len(block) / SAMPLE_RATE
            # A stated length can be an estimate, so it alone refuses only what is well over.
            if max(self.seconds, (self._reader.stated_seconds or 0) / 1.2) > 3600 * self._hours:
                raise Refusal(413, f"the recording is over the server's limit of {self._hours:g} hours")
            if self._tap:
                self._tap(block)
            yield block
