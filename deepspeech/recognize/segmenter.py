"""Cutting audio into the pieces that may hold speech.

The features scale each piece to one level, which would turn a room's hiss into loud noise, so steady
sound is dropped first. All tests are relative: a quiet recording is cut like a loud one.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from deepspeech.audio import SAMPLE_RATE

TICK = SAMPLE_RATE // 100  # samples; the lengths below are in ticks
LONGEST, SHORTEST, EARLIEST_CUT = 3000, 10, 1000
SMOOTHING, CUT_WIDTH = 9, 31
LONG_PAUSE, MARGIN, OVERLAP = 150, 50, 150
RISE, DEPTH = 3.0, 50.0  # dB: sound is this far over the floor, and within this of the peak
DIGITAL_SILENCE = -120.0  # dB
PAUSE_DEPTH = 20.0  # dB under the speech around it
WHOLE = (-math.inf, math.inf)


class Piece(NamedTuple):
    """Samples for the network. Those outside `keep` are only context: their words belong to another piece."""

    start: int  # samples
    samples: np.ndarray
    keep: tuple[float, float] = WHOLE  # samples, from the start of the audio


def find_pieces(blocks: Iterable[np.ndarray]) -> Iterator[Piece]:
    """Pieces of up to 30 s that meet in pauses, or overlap where there is none.

    Empty pieces tell how far the audio has been read. The last piece is one of them.
    """
    held, start, since = np.zeros(0, np.float32), 0, -math.inf
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > LONGEST * TICK:
            cut, overlap = _best_cut(held[: LONGEST * TICK])
            until = start + cut if overlap else math.inf
            pieces = [piece._replace(keep=(since, until)) for piece in sounding(held[: cut + overlap], start)]
            yield from pieces or [Piece(start + cut, held[:0])]
            held, start, since = held[cut - overlap :], start + cut - overlap, until if overlap else -math.inf
    yield from (piece._replace(keep=(since, math.inf)) for piece in sounding(held, start))
    yield Piece(start + len(held), held[:0])


def _best_cut(samples: np.ndarray) -> tuple[int, int]:
    """Where to cut, and how far each side must reach past the cut, in samples."""
    levels = _levels(samples, CUT_WIDTH)
    quietness = levels[EARLIEST_CUT:-OVERLAP]
    # Of pauses about as quiet as the best, the last: longer pieces give the language model more context.
    cut = EARLIEST_CUT + int(np.flatnonzero(quietness < quietness.min() + 1)[-1])
    return cut * TICK, 0 if levels[cut] < np.percentile(levels, 75) - PAUSE_DEPTH else OVERLAP * TICK


def _levels(samples: np.ndarray, width: int) -> np.ndarray:
    """Each tick's smoothed level in dB. Differencing first plays down hum and rumble."""
    ticks = np.diff(samples[: len(samples) // TICK * TICK], prepend=samples[0]).reshape(-1, TICK)
    power = np.pad(np.einsum("ij,ij->i", ticks, ticks, dtype=float) / TICK, width // 2, mode="reflect")
    return 10 * np.log10(np.convolve(power, np.full(width, 1 / width), "valid") + 1e-20)


def sounding(samples: np.ndarray, start: int = 0) -> Iterator[Piece]:
    """The stretches that rise over the steady floor, with a margin."""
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
