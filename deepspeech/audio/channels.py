"""From blocks of any rate and channels to 16 kHz tracks: the mix, one channel, or each in turn."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np
import soxr

from deepspeech.audio.mixing import MOST_RIVALS, as_float, rivals
from deepspeech.audio.samples import GAP, SAMPLE_RATE, Block, Converter, silence

SPOOL_BYTES = 1 << 22  # of each waiting channel, held in memory

Track = Iterator[np.ndarray]


def converted(blocks: Iterable[Block], to_mono: Callable[[int, np.ndarray], np.ndarray]) -> Track:
    converter = Converter()
    for rate, samples in blocks:
        yield from converter.push(rate, to_mono(rate, samples))
    yield from converter.flush()


def one_channel(samples: np.ndarray, index: int) -> np.ndarray:
    if samples is GAP:
        return GAP
    if index >= samples.shape[1]:  # a broadcast can drop to mono midway
        return np.zeros(len(samples), np.float32)
    return np.ascontiguousarray(as_float(samples[:, index]))


def each_channel(blocks: Iterable[Block]) -> Iterator[Track]:
    """The blocks are read once, with the first track. The other channels wait in temporary files."""
    waiting: list[_Spool] = []
    seconds = 0.0

    def first(rate: int, samples: np.ndarray) -> np.ndarray:
        nonlocal seconds
        while samples is not GAP and len(waiting) + 1 < samples.shape[1]:
            waiting.append(_Spool(files.enter_context(tempfile.SpooledTemporaryFile(SPOOL_BYTES))))  # noqa: SIM115
            for before in silence(seconds, rate):
                waiting[-1].write(before[0], one_channel(before[1], 0))
        for index, spool in enumerate(waiting, 1):
            spool.write(rate, one_channel(samples, index))
        seconds += len(samples) / rate
        return one_channel(samples, 0)

    with ExitStack() as files:
        yield converted(blocks, first)
        for spool in waiting:
            yield spool.read()


class _Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._converter = file, Converter()
        self._sizes: list[int | None] = []  # each block's bytes; None is a gap

    def write(self, rate: int, samples: np.ndarray) -> None:
        for block in self._converter.push(rate, samples):
            self._sizes.append(None if block is GAP else self._file.write(block.tobytes()))

    def read(self) -> Track:
        self._file.seek(0)
        for size in self._sizes:
            yield GAP if size is None else np.frombuffer(bytearray(self._file.read(size)), np.float32)
        yield from self._converter.flush()


class Rivals:
    """The latest stretches of the channels that may be clearer alone than in the mix."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._held = deque[tuple[int, int, np.ndarray]]()  # channel, start, 16 kHz samples

    def add(self, rate: int, samples: np.ndarray, mix: np.ndarray) -> None:
        for channel in [] if samples is GAP else rivals(samples, mix, rate):
            alone = soxr.resample(one_channel(samples, channel), rate, SAMPLE_RATE)
            self._held.append((channel, round(self._seconds * SAMPLE_RATE), alone))
        self._seconds += len(samples) / rate

    def versions(self, start: int, mix: np.ndarray) -> list[np.ndarray]:
        """`mix` with a channel in its place wherever that is a rival. Forgets what lies well before `start`."""
        while self._held and self._held[0][1] + len(self._held[0][2]) <= start - len(GAP):  # pieces can overlap
            self._held.popleft()
        versions: dict[int, np.ndarray] = {}
        for channel, at, alone in self._held:
            first, last = max(at, start), min(at + len(alone), start + len(mix))
            if first < last and (channel in versions or len(versions) <= MOST_RIVALS):
                version = versions.setdefault(channel, mix.copy())
                version[first - start : last - start] = alone[first - at : last - at]
        return list(versions.values())
