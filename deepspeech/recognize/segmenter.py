"""Cutting audio into the pieces that may hold speech.

The features scale each piece to one level, which would turn a room's hiss into loud noise, so steady
sound is dropped first. All tests are relative: a quiet recording is cut like a loud one.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from deepspeech.audio import SAMPLE_RATE

TICK = SAMPLE_RATE // 100  # samples; the lengths below are in ticks
LONGEST, SHORTEST, EARLIEST_CUT = 3000, 10, 1000
SMOOTHING, CUT_WIDTH = 9, 31
LONG_PAUSE, MARGIN = 150, 50
RISE, DEPTH = 3.0, 50.0  # dB: sound is this far over the floor, and within this of the peak
DIGITAL_SILENCE = -120.0  # dB


class Piece(NamedTuple):
    start: int  # samples
    samples: np.ndarray


def find_pieces(blocks: Iterable[np.ndarray]) -> Iterator[Piece]:
    """Pieces of up to 30 s, cut in pauses. The last is empty and marks the end of the audio."""
    held, start = np.zeros(0, np.float32), 0
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > LONGEST * TICK:
            quietness = _levels(held[: LONGEST * TICK], CUT_WIDTH)[EARLIEST_CUT : -MARGIN - CUT_WIDTH]
            # Of pauses about as quiet as the best, the last: longer pieces give the language model more context.
            cut = (EARLIEST_CUT + int(np.flatnonzero(quietness < quietness.min() + 1)[-1])) * TICK
            yield from _sounding(held[:cut], start)
            held, start = held[cut:], start + cut
    yield from _sounding(held, start)
    yield Piece(start + len(held), held[:0])


def _levels(samples: np.ndarray, width: int) -> np.ndarray:
    """Each tick's smoothed level in dB. Differencing first plays down hum and rumble."""
    ticks = np.diff(samples[: len(samples) // TICK * TICK], prepend=samples[0]).reshape(-1, TICK)
    power = np.pad(np.einsum("ij,ij->i", ticks, ticks, dtype=float) / TICK, width // 2, mode="reflect")
    return 10 * np.log10(np.convolve(power, np.full(width, 1 / width), "valid") + 1e-20)


def _sounding(samples: np.ndarray, start: int) -> Iterator[Piece]:
    if len(samples) < SHORTEST * TICK:
        return
    levels = _levels(samples, SMOOTHING)
    audible = levels[levels > DIGITAL_SILENCE]
    if not len(audible):
        return
    active = np.flatnonzero(levels > max(np.percentile(audible, 10) + RISE, levels.max() - DEPTH))
    for run in np.split(active, np.flatnonzero(np.diff(active) > LONG_PAUSE) + 1):
        if len(run):
            first = max(int(run[0]) - MARGIN, 0) * TICK
            yield Piece(start + first, samples[first : (run[-1] + 1 + MARGIN) * TICK])
