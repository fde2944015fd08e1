"""Dropping the words that a search makes of music and of changing noise, which level alone cannot tell from speech."""

from collections.abc import Sequence
from statistics import fmean

from deepspeech.recognize.transcript import Word

SHORTEST = 4.0  # seconds; a shorter clip may be one command, for which any guess is better than none
APART = 1.5  # seconds between runs of words
SPARSE, FEW = 1.0, 2  # words a second in a piece, where speech has two or three; and words in a run
DOUBTFUL = 0.25  # mean confidence


def without_strays(words: Sequence[Word], start: float, end: float) -> list[Word]:
    """A doubtful run is dropped if it is a word or two alone, or if the piece from `start` to `end` has few words."""
    runs: list[list[Word]] = []
    for word in words:
        if not runs or word.start - runs[-1][-1].end >= APART:
            runs.append([])
        runs[-1].append(word)

    def is_stray(run: list[Word]) -> bool:
        is_thin = len(run) <= FEW or len(words) < SPARSE * (end - start)
        return end >= SHORTEST and is_thin and fmean(word.confidence for word in run) < DOUBTFUL

    return [word for run in runs if not is_stray(run) for word in run]
