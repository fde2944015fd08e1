"""Blocks of samples: from any type, channels and rate to 16 kHz mono float32."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import soxr

from deepspeech.audio.mixing import mono as mono
from deepspeech.errors import InputError

SAMPLE_RATE = 16_000  # Hz
RATES = range(1_000, 768_001)  # Hz; a header outside this is damaged, and resampling from it could fill memory
BLOCK_SECONDS, BLOCK_VALUES = 10, 1 << 21  # at most
MAX_CHANNELS = 64
LOUDEST = 1e12  # far over any integer scale, and its square still fits a float32
# A long gap is this one block over and over, so that it takes no memory and can be told from audio by `is`.
GAP = np.zeros(BLOCK_SECONDS * SAMPLE_RATE, np.float32)
GAP.flags.writeable = False

Block = tuple[int, np.ndarray]  # a rate, and [samples, channels] at it or `GAP`


def block_length(rate: int, channels: int) -> int:
    return min(BLOCK_SECONDS * rate, BLOCK_VALUES // channels)


def check_rate(rate: object) -> None:
    if not isinstance(rate, int | float | np.number) or rate not in RATES:
        raise InputError(f"sample_rate must be a whole number from {RATES[0]} to {RATES[-1]} Hz, not {rate!r}")


def as_array(source: Any) -> Any:
    """A tensor as an array, and [channels, samples] as [samples, channels]. Anything else stays as it is."""
    if hasattr(source, "is_floating_point"):  # files have a `detach` too
        source = (source.float() if source.is_floating_point() else source).detach().cpu().numpy()
    is_turned = isinstance(source, np.ndarray) and source.ndim == 2 and len(source) <= MAX_CHANNELS < source.shape[1]
    return source.T if is_turned else source


def array_blocks(samples: np.ndarray, rate: int) -> Iterator[Block]:
    if samples.ndim == 1:
        samples = samples[:, None]
    if samples.ndim != 2 or not 1 <= samples.shape[1] <= MAX_CHANNELS:
        raise InputError(f"an audio array must be [samples] or [samples, channels], not {list(samples.shape)}")
    if samples.dtype.kind not in "fi":
        raise InputError(f"an audio array must hold floats or signed integers, not {samples.dtype}")
    check_rate(rate)
    step = block_length(int(rate), samples.shape[1])
    for start in range(0, len(samples), step):
        block = samples[start : start + step]
        if not is_sane(block):
            raise InputError("the array: the samples include NaN, infinity or absurdly large values")
        # Wider integers often hold 16-bit samples. Where they do not, only the level is wrong, which nothing heeds.
        yield int(rate), block / 2**15 if block.dtype.kind == "i" and block.itemsize > 2 else block


def is_sane(samples: np.ndarray) -> bool:
    return samples.dtype.kind != "f" or float(np.abs(samples).max(initial=0)) < LOUDEST


def resampler(rate: int) -> soxr.ResampleStream:
    # PyAV's resampler leaves megabytes in a reference cycle for each file, and is slower than soxr.
    return soxr.ResampleStream(rate, SAMPLE_RATE, 1)


class Converter:
    """Resamples one channel to 16 kHz, through any changes of rate."""

    def __init__(self) -> None:
        self._rate = SAMPLE_RATE
        self._stream: soxr.ResampleStream | None = None

    def push(self, rate: int, samples: np.ndarray) -> Iterator[np.ndarray]:
        if rate != self._rate:
            yield from self.flush()
            self._rate, self._stream = rate, None if rate == SAMPLE_RATE else resampler(rate)
        yield self._stream.resample_chunk(samples) if self._stream else samples

    def flush(self) -> Iterator[np.ndarray]:
        if self._stream:
            yield self._stream.resample_chunk(np.zeros(0, np.float32), last=True)


def silence(seconds: float, rate: int) -> Iterator[Block]:
    gaps = int(seconds // BLOCK_SECONDS)
    total, length = round((seconds - gaps * BLOCK_SECONDS) * rate), block_length(rate, 1)
    for start in range(0, total, length):
        yield rate, np.zeros((min(total - start, length), 1), np.int16)
    yield from [(SAMPLE_RATE, GAP)] * gaps
