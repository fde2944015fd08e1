"""Blocks of samples: from any type, channels and rate to 16 kHz mono float32."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import soxr

from deepspeech.errors import InputError

SAMPLE_RATE = 16_000  # Hz
RATES = range(1_000, 768_001)  # Hz; a header outside this is damaged, and resampling from it could fill memory
BLOCK_SECONDS, BLOCK_VALUES = 10, 1 << 21  # at most
LOUDEST = 1e12  # far over any integer scale, and its square still fits a float32
OPPOSED = -0.5  # the correlation under which a channel counts as wired in opposite phase

Block = tuple[int, np.ndarray]  # a rate, and [samples, channels] at it


def block_length(rate: int, channels: int) -> int:
    return min(BLOCK_SECONDS * rate, BLOCK_VALUES // channels)


def check_rate(rate: object) -> None:
    if not isinstance(rate, int | float | np.number) or rate not in RATES:
        raise InputError(f"sample_rate must be a whole number from {RATES[0]} to {RATES[-1]} Hz, not {rate!r}")


def array_blocks(samples: np.ndarray, rate: int) -> Iterator[Block]:
    if samples.ndim == 1:
        samples = samples[:, None]
    if samples.ndim != 2 or not 1 <= samples.shape[1] <= 64:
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


def mono(samples: np.ndarray, channel: int | None = None) -> np.ndarray:
    """One channel as float32, or the mean of all, after inverting any that would cancel the loudest."""
    if channel is not None:
        if channel >= samples.shape[1]:  # a broadcast can drop to mono midway
            return np.zeros(len(samples), np.float32)
        samples = samples[:, channel : channel + 1]
    block = samples.astype(np.float32, copy=False)
    if samples.dtype.kind != "f":
        full_scale = np.float32(2 ** (8 * samples.itemsize - 1))
        block = block / full_scale - (samples.dtype.kind == "u")
    if block.shape[1] == 1:
        return np.ascontiguousarray(block[:, 0])
    # Not by matrix products: BLAS would start threads, which then spin on the cores that recognition needs.
    rows = np.ascontiguousarray(block.T)
    levels = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    signs = np.where(np.einsum("ij,j->i", rows, rows[levels.argmax()]) < OPPOSED * levels * levels.max(), -1, 1)
    return np.asarray(np.einsum("ij,i->j", rows, (signs / len(signs)).astype(np.float32)))


def resampler(rate: int) -> soxr.ResampleStream:
    # PyAV's resampler leaves megabytes in a reference cycle for each file, and is slower than soxr.
    return soxr.ResampleStream(rate, SAMPLE_RATE, 1)


def converted(blocks: Iterable[Block], channel: int | None = None) -> Iterator[np.ndarray]:
    for rate, run in groupby(blocks, itemgetter(0)):
        parts = (mono(block, channel) for _, block in run)
        if rate == SAMPLE_RATE:
            yield from parts
        else:
            stream = resampler(rate)
            yield from map(stream.resample_chunk, parts)
            yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
