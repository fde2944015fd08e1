"""Cutting audio into pieces for the network.

Only stationary sound is skipped: silence, hiss and hum, whose level holds still in every frequency band.
Speech moves some band even under louder noise, and the network judges all that does. The test looks at
each stretch alone, so neither its level nor the sound elsewhere in the recording matters.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from deepspeech.audio import SAMPLE_RATE
from deepspeech.folder import Settings

LONGEST_SECONDS = 30.0  # of a piece
LONGEST_FOR_ENCODER = 20.0  # attention costs more for each second of a longer one
TICK = SAMPLE_RATE // 100  # samples

# Ticks
SHORTEST = 10  # of a piece
CUT_WIDTH = 31  # of the quiet that a cut looks for
OVERLAP = 150  # past a cut that is in no pause, on each side
LONG_PAUSE = 150  # the least stationary sound that is skipped
MARGIN = 50  # of it that stays on each side
SMOOTHING = 21  # about a syllable
STRIDE = 5  # between the levels that are compared

PAUSE_DEPTH = 20.0  # dB under the speech around it
STATIONARY_RANGE = 4.5  # dB; chance moves the bands of random noise by about 3
WINDOW = np.hanning(2 * TICK)
BAND_STARTS = np.array([100, 450, 800, 1150, 1500, 2000, 2500, 3000, 3700, 4500, 6000]) * len(WINDOW) // SAMPLE_RATE
WHOLE = (-math.inf, math.inf)


class Piece(NamedTuple):
    """Samples for the network. Those outside `keep` are only context: their words belong to another piece."""

    start: int  # samples
    samples: np.ndarray
    keep: tuple[float, float] = WHOLE  # samples, from the start of the audio


def longest_piece(settings: Settings) -> float:
    return LONGEST_FOR_ENCODER if settings.encoder else LONGEST_SECONDS


def find_pieces(blocks: Iterable[np.ndarray], longest: float = LONGEST_SECONDS) -> Iterator[Piece]:
    """Pieces of up to `longest` seconds that meet in pauses, or overlap where there is none.

    In running speech they average two thirds of that. Empty pieces tell how far the audio has been read.
    The last piece is one of them.
    """
    limit = int(longest * SAMPLE_RATE)
    if limit < 4 * OVERLAP * TICK:
        raise ValueError(f"pieces of {longest} s are too short to overlap")
    held, start, since = np.zeros(0, np.float32), 0, -math.inf
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > limit:
            cut, overlap = _best_cut(held[:limit])
            until = start + cut if overlap else math.inf
            pieces = [piece._replace(keep=(since, until)) for piece in sounding(held[: cut + overlap], start)]
            yield from pieces or [Piece(start + cut, held[:0])]
            held, start, since = held[cut - overlap :], start + cut - overlap, until if overlap else -math.inf
    yield from (piece._replace(keep=(since, math.inf)) for piece in sounding(held, start))
    yield Piece(start + len(held), held[:0])


def _best_cut(samples: np.ndarray) -> tuple[int, int]:
    """Where to cut, and how far each side must reach past the cut, in samples."""
    levels = _levels(_power(samples), CUT_WIDTH)
    earliest = len(levels) // 3
    quietness = levels[earliest:-OVERLAP]
    # Of pauses about as quiet as the best, the last: longer pieces give the language model more context.
    cut = earliest + int(np.flatnonzero(quietness < quietness.min() + 1)[-1])
    # Only the sound nearby counts, or all of a quiet speaker would be a pause in a loud one.
    is_pause = levels[cut] < np.percentile(levels[cut - OVERLAP : cut + OVERLAP], 90) - PAUSE_DEPTH
    return cut * TICK, 0 if is_pause else OVERLAP * TICK


def sounding(samples: np.ndarray, start: int = 0) -> Iterator[Piece]:
    """The stretches between long stationary ones, with a margin."""
    if len(samples) < SHORTEST * TICK:
        return
    stationary = _stationary(_power(samples)[:, None])
    for first, stop in _runs(stationary):  # most speech fails that cheaper test, and needs no spectrum
        stationary[first:stop] = _stationary(_band_power(samples[first * TICK : stop * TICK]))
    for first, stop in _runs(~stationary, 2 * MARGIN):
        begin = max(first - MARGIN, 0) * TICK
        yield without_padding(Piece(start + begin, samples[begin : (stop + MARGIN) * TICK]))


def _runs(mask: np.ndarray, reach: int = 1) -> list[tuple[int, int]]:
    """The start and stop of each run of true values, none more than `reach` from the last."""
    true = np.flatnonzero(mask)
    runs = np.split(true, np.flatnonzero(np.diff(true) > reach) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]


def without_padding(piece: Piece) -> Piece:
    """Trim long digital silence from both ends, so that a padded clip has the features of the clip itself."""
    samples, least = piece.samples, MARGIN * TICK // 2
    if (samples[:least].any() and samples[-least:].any()) or not len(nonzero := np.flatnonzero(samples)):
        return piece
    first = int(nonzero[0]) if nonzero[0] >= least else 0
    stop = int(nonzero[-1]) + 1 if nonzero[-1] < len(samples) - least else len(samples)
    if stop - first < SHORTEST * TICK:
        return piece
    return piece._replace(start=piece.start + first, samples=samples[first:stop])


def _stationary(power: np.ndarray) -> np.ndarray:
    """Which ticks of [ticks, bands] power lie in a long pause, or in a shorter clip that is all pause."""
    levels = np.stack([_levels(band, SMOOTHING)[::STRIDE] for band in power.T])
    width = min(LONG_PAUSE // STRIDE, levels.shape[1])
    if width * STRIDE < 2 * MARGIN:  # so short a clip may be one vowel
        return np.full(len(power), not power.any())
    begins = (np.ptp(sliding_window_view(levels, width, axis=1), axis=2) < STATIONARY_RANGE).all(0)
    return np.repeat(np.convolve(begins, np.ones(width)) > 0, STRIDE)[: len(power)]


def _power(samples: np.ndarray) -> np.ndarray:
    """Each tick's power. Differencing first plays down hum and rumble."""
    ticks = np.diff(samples[: len(samples) // TICK * TICK], prepend=samples[0]).reshape(-1, TICK)
    return np.einsum("ij,ij->i", ticks, ticks, dtype=float) / TICK


def _band_power(samples: np.ndarray) -> np.ndarray:
    """[ticks, bands], likewise."""
    frames = sliding_window_view(np.diff(samples, prepend=samples[0]), len(WINDOW))[::TICK]
    spectrum = np.fft.rfft(frames * WINDOW)
    power = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, BAND_STARTS, axis=1)
    return np.concatenate([power, power[-1:]])  # a window spans two ticks


def _levels(power: np.ndarray, width: int) -> np.ndarray:
    """Smoothed power, in dB."""
    smoothed = np.convolve(power, np.full(min(width, len(power)), 1 / width), "valid")
    missing = len(power) - len(smoothed)
    return 10 * np.log10(np.pad(smoothed, (missing // 2, missing - missing // 2), "edge") + 1e-20)
