"""Audio from a recorder's pipe, as it arrives."""

import wave
from collections.abc import Iterator
from typing import Any

import numpy as np

from deepspeech.audio.samples import SAMPLE_RATE
from deepspeech.errors import InputError

MOST_BYTES = 1 << 17  # read at once
CODED = (
    b"OggS",
    b"fLaC",
    b"ID3",
    b"\x1aE\xdf\xa3",
    b"NIST",
    b"FORM",
    b"caff",
    b"#!AMR",
)  # how files begin that are sent here by mistake


def read_live(pipe: Any, rate: int | None) -> tuple[int, Iterator[np.ndarray]]:
    """The rate and the [samples, channels] of 16-bit audio: raw and mono, or WAV, as arecord and sox write."""
    start, channels = pipe.peek(1024), 1
    if start.startswith(CODED) or start[4:8] == b"ftyp" or start[:565:188] == b"GGGG":  # the last is MPEG-TS
        raise InputError("this is a file in a container, not raw audio; use `deepspeech transcribe -`")
    if start.startswith(b"RIFF"):
        try:
            header = wave.open(_Forward(pipe))  # type: ignore[call-overload]  # noqa: SIM115
        except (wave.Error, EOFError, RuntimeError) as error:
            raise InputError(f"live WAV must be plain 16-bit PCM ({error}); `transcribe -` reads any file") from error
        if header.getsampwidth() != 2:
            raise InputError(f"live WAV must be 16-bit, not {8 * header.getsampwidth()}-bit; give arecord -f S16_LE")
        if rate not in (None, header.getframerate()):
            raise InputError(f"the rate was given as {rate} Hz, but the WAV header says {header.getframerate()}")
        rate, channels = header.getframerate(), header.getnchannels()
    return SAMPLE_RATE if rate is None else rate, _chunks(pipe, channels)


class _Forward:
    """A file that cannot seek, so that `wave` stops at the first sample."""

    def __init__(self, pipe: Any) -> None:
        self.read = pipe.read


def _chunks(pipe: Any, channels: int) -> Iterator[np.ndarray]:
    rest = b""
    while data := pipe.read1(MOST_BYTES):
        data = rest + data
        whole = len(data) - len(data) % (2 * channels)
        rest = data[whole:]
        yield np.frombuffer(data[:whole], "<i2").reshape(-1, channels)
