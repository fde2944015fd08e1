"""What decoders return."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np

from deepspeech.text import SPACE
from deepspeech.text.alphabet import Alphabet

# One written label. `before` links a search's steps into a tree.
STEP = np.dtype([("before", np.int32), ("label", np.int32), ("frame", np.int32), ("confidence", np.float32)])


@dataclass(frozen=True)
class WordSpan:
    text: str
    start: int  # frames
    end: int  # frames, exclusive
    confidence: float  # from 0 to 1


@dataclass(frozen=True)
class Hypothesis:
    """`score` = `acoustic_score` + alpha * `lm_score` + beta * words + hot word boosts, in natural logarithms."""

    text: str
    score: float
    acoustic_score: float
    lm_score: float
    steps: np.ndarray = field(repr=False, compare=False)
    alphabet: Alphabet = field(repr=False, compare=False)

    @cached_property
    def words(self) -> list[WordSpan]:
        return word_spans(self.steps, self.alphabet)


def word_spans(steps: np.ndarray, alphabet: Alphabet) -> list[WordSpan]:
    """Group steps into words. In an alphabet with no space, each label is a word."""
    rows = [(alphabet[label], frame, confidence) for _, label, frame, confidence in steps.tolist()]
    if alphabet.has_words:
        words = [list(run) for is_gap, run in groupby(rows, lambda row: row[0] == SPACE) if not is_gap]
    else:
        words = [[row] for row in rows]
    return [
        WordSpan("".join(letters), frames[0], frames[-1] + 1, sum(confidences) / len(confidences))
        for letters, frames, confidences in (zip(*word, strict=True) for word in words)
    ]
