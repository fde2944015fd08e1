"""What decoders return."""

from dataclasses import dataclass, field
from functools import cached_property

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
    words, is_open = list[list[tuple[str, int, float]]](), False
    for _, label, frame, confidence in steps.tolist():
        spelling = alphabet.spellings[label]
        is_open = is_open and alphabet.has_words and not spelling.startswith(SPACE)
        if letters := spelling.lstrip(SPACE):
            if not is_open:
                words.append([])
            words[-1].append((letters, frame, confidence))
            is_open = True
    return [
        WordSpan("".join(letters), frames[0], frames[-1] + 1, sum(confidences) / len(confidences))
        for letters, frames, confidences in (zip(*word, strict=True) for word in words)
    ]
