"""Word and character error rates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein


class Errors(NamedTuple):
    substitutions: int = 0
    insertions: int = 0
    deletions: int = 0
    length: int = 0  # of the references

    @property
    def mistakes(self) -> int:
        return self.substitutions + self.insertions + self.deletions

    @property
    def rate(self) -> float:
        return self.mistakes / max(self.length, 1)


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    """Compare two lists of words, or two strings character by character."""
    edits = Counter(edit.tag for edit in Levenshtein.editops(reference, hypothesis))
    return Errors(edits["replace"], edits["insert"], edits["delete"], len(reference))


def fewest_mistakes(reference: Sequence[str], choices: Sequence[Sequence[Sequence[str]]]) -> int:
    """The errors left when each part in turn takes its best choice of words. With one part, that is the least."""
    picked = [options[0] for options in choices]

    def mistakes(at: int = 0, option: Sequence[str] | None = None) -> int:
        parts = picked if option is None else [*picked[:at], option, *picked[at + 1 :]]
        return int(Levenshtein.distance(reference, list(chain.from_iterable(parts))))

    for at, options in enumerate(choices):
        picked[at] = min(options, key=partial(mistakes, at))
    return mistakes()


def total(errors: Iterable[Errors]) -> Errors:
    return Errors(*map(sum, zip(*errors, strict=True)))


def word_errors(pairs: Iterable[tuple[str, str]]) -> Errors:
    return total(count_errors(reference.split(), hypothesis.split()) for reference, hypothesis in pairs)


def character_errors(pairs: Iterable[tuple[str, str]]) -> Errors:
    return total(count_errors(reference, hypothesis) for reference, hypothesis in pairs)


def confidence_interval(errors: Sequence[Errors], draws: int = 1000) -> tuple[float, float]:
    """The 95% interval of the error rate, by resampling the given parts with a fixed seed."""
    counts, rng = np.array([(part.mistakes, part.length) for part in errors]), np.random.default_rng(0)
    sums = np.array([counts[rng.integers(len(counts), size=len(counts))].sum(0) for _ in range(draws)])
    low, high = np.percentile(sums[:, 0] / np.maximum(sums[:, 1], 1), [2.5, 97.5])
    return float(low), float(high)
