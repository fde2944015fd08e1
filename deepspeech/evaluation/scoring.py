"""Word and character error rates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, chain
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
    """The errors left when each part takes the choice nearest its stretch of the reference. Exact for one part."""
    firsts = [word for options in choices for word in options[0]]
    facing = [0] * (len(firsts) + 1)  # for each place among `firsts`, the one in the reference
    for edit in Levenshtein.opcodes(reference, firsts):
        for step, at in enumerate(range(edit.dest_start, edit.dest_end + 1)):
            facing[at] = min(edit.src_start + step, edit.src_end)
    cuts = [0, *(facing[at] for at in accumulate(len(options[0]) for options in choices[:-1])), len(reference)]
    picked = (
        min(options, key=partial(Levenshtein.distance, reference[start:stop]))
        for options, start, stop in zip(choices, cuts, cuts[1:], strict=False)
    )
    return int(Levenshtein.distance(reference, list(chain.from_iterable(picked))))


def total(errors: Iterable[Errors]) -> Errors:
    return Errors(*map(sum, zip(*errors, strict=True)))


def word_errors(pairs: Iterable[tuple[str, str]]) -> Errors:
    return total(count_errors(reference.split(), hypothesis.split()) for reference, hypothesis in pairs)


def character_errors(pairs: Iterable[tuple[str, str]]) -> Errors:
    return total(count_errors(reference, hypothesis) for reference, hypothesis in pairs)


def confidence_interval(errors: Sequence[Errors], draws: int = 1000) -> tuple[float, float]:
    """The 95% interval of the error rate, by resampling the given parts with a fixed seed."""
    return _interval(np.array([(part.mistakes, part.length) for part in errors]), draws)


def difference_interval(pairs: Sequence[tuple[Errors, Errors]], draws: int = 1000) -> tuple[float, float, float]:
    """The second's error rate less the first's, and its 95% interval by the paired bootstrap (Bisani and Ney, 2004)."""
    counts = np.array([(b.mistakes - a.mistakes, a.length) for a, b in pairs] or [(0, 0)])
    return float(counts[:, 0].sum() / max(counts[:, 1].sum(), 1)), *_interval(counts, draws)


def _interval(counts: np.ndarray, draws: int) -> tuple[float, float]:
    rng = np.random.default_rng(0)
    sums = np.array([counts[rng.integers(len(counts), size=len(counts))].sum(0) for _ in range(draws)])
    low, high = np.percentile(sums[:, 0] / np.maximum(sums[:, 1], 1), [2.5, 97.5])
    return float(low), float(high)
