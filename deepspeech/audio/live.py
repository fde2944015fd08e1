"""Audio from a recorder's pipe, as it arrives."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from deepspeech.audio.container import has_header
from deepspeech.audio.samples import SAMPLE_RATE
from deepspeech.errors import InputError

MOST_BYTES = 1 << 17  # read at once
LONGEST_CHUNK = 1 << 24  # bytes, of those before the samples
PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE  # WAV's format tags
ENCODINGS = {(PCM, 16), (PCM, 24), (PCM, 32), (FLOAT, 32)}


class _Format(NamedTuple):
    tag: int
    channels: int
    rate: int
    bits: int


def read_live(pipe: Any, rate: int | None) -> tuple[int, Iterator[np.ndarray]]:
    """The rate and the [samples, channels] of raw 16-bit mono audio, or of WAV, as arecord, sox and FFmpeg write."""
    start, form = pipe.peek(1024), _Format(PCM, 1, SAMPLE_RATE if rate is None else rate, 16)
    if start.startswith((b"RIFF", b"RF64")):
        form = _read_header(pipe)
        if rate not in (None, form.rate):
            raise InputError(f"the rate was given as {rate} Hz, but the WAV header says {form.rate}")
    elif has_header(start) or start[:565:188] == b"GGGG":  # the last is MPEG-TS
        raise InputError("this is a file in a container, not raw audio; use `deepspeech transcribe -`")
    return form.rate, _chunks(pipe, form)


def _read_header(pipe: Any) -> _Format:
    """Read up to the first sample. `wave` refuses floats and RF64."""
    form, is_wav = None, pipe.read(12)[8:] == b"WAVE"
    while is_wav and len(chunk := pipe.read(8)) == 8:
        name, size = struct.unpack("<4sI", chunk)
        if name == b"data" and form and form.channels and (form.tag, form.bits) in ENCODINGS:
            return form
        if name == b"data" or size > LONGEST_CHUNK:
            break
        body = pipe.read(size + size % 2)
        if name == b"fmt " and len(body) >= 16:
            form = _Format(*struct.unpack_from("<HHI6xH", body))
            if form.tag == EXTENSIBLE:
                form = form._replace(tag=int.from_bytes(body[24:26], "little"))
    raise InputError("live WAV must be 16-bit PCM, 24-bit, 32-bit or float; `deepspeech transcribe -` reads any file")


def _chunks(pipe: Any, form: _Format) -> Iterator[np.ndarray]:
    rest, width = b"", form.bits // 8
    while data := pipe.read1(MOST_BYTES):
        data = rest + data
        whole = len(data) - len(data) % (width * form.channels)
        rest = data[whole:]
        if form.tag == FLOAT or width == 2:
            samples = np.frombuffer(data[:whole], "<f4" if form.tag == FLOAT else "<i2")
        else:
            widened = np.pad(np.frombuffer(data[:whole], np.uint8).reshape(-1, width), ((0, 0), (4 - width, 0)))
            samples = widened.view("<i4") / np.float32(2**31)
        yield samples.reshape(-1, form.channels)
