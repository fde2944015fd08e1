"""Receiving an upload and transcribing it, within the limits."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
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
from deepspeech.serve.service import UPLOAD, Refusal, Service

MAX_FIELDS, MAX_FIELD_BYTES = 2000, 1 << 13
HUNG_UP = 499


def limited(request: Request, megabytes: float, idle_seconds: float) -> Request:
    """The request, with a body that is refused once it is too large or too slow."""
    left, too_large = megabytes * 1e6, Refusal(413, f"the upload is over the server's limit of {megabytes:g} MB")
    if int(request.headers.get("content-length", 0)) > left:
        raise too_large

    async def receive() -> Message:
        nonlocal left
        try:
            async with asyncio.timeout(idle_seconds):
                message = await request.receive()
        except TimeoutError:
            raise Refusal(408, f"the upload stalled for {idle_seconds:g} s") from None
        if message["type"] == "http.disconnect":
            raise Refusal(HUNG_UP, "the client hung up")
        if (left := left - len(message.get("body", b""))) < 0:
            raise too_large
        return message

    return Request(request.scope, receive)


async def read_form(service: Service, request: Request) -> FormData:
    try:
        request = limited(request, service.limits.upload_mb, service.limits.idle_seconds)
        return await request.form(max_files=1, max_fields=MAX_FIELDS, max_part_size=MAX_FIELD_BYTES)
    except HTTPException as error:
        raise Refusal(400, error.detail) from error
    except ValueError as error:
        raise Refusal(400, f"the body is not a valid multipart form ({error})") from error
    except OSError as error:
        raise Refusal(507, f"the server cannot store the upload: {error.strerror}") from error


async def transcribe(
    service: Service, recognizer: Recognizer, upload: UploadFile, request: Request
) -> AsyncGenerator[Update, None]:
    """Wait for a turn, and then give each step. The work stops if the client hangs up."""
    # The reply tells of damage. The log must not, since a file's name can be personal.
    reader = Reader(upload.file, name=(upload.filename or "the file")[:200], warns=False)
    tracks = (_at_most(service.limits.hours, reader, track) for track in reader.tracks())
    async with service.turns:
        service.transcribing += 1
        recognizer.threads = max(service.recognizer.threads // service.transcribing, 1)
        steps: Any = recognizer.follow([Recording(tracks, reader=reader)])
        try:
            while not await request.is_disconnected():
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


def _at_most(hours: float, reader: Reader, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    seconds = 0.0
    for block in blocks:
        seconds += len(block) / SAMPLE_RATE
        # A stated length can be an estimate, so it alone refuses only what is well over.
        if max(seconds, (reader.stated_seconds or 0) / 1.2) > 3600 * hours:
            raise Refusal(413, f"the recording is over the server's limit of {hours:g} hours")
        yield block
