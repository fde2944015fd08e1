"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998), with the conventions of KenLM's lmplz."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from deepspeech.errors import InputError
from deepspeech.lm.corpus import Corpus
from deepspeech.lm.ngrams import END, MAX_ORDER, SPECIAL_WORDS, START, Level, Ngrams

FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])
LUCK = 0.9  # taken from each count when n-grams are ranked, since the rarest seldom recur
Orders = list[np.ndarray]  # an array for each order
Estimates = Iterator[tuple[np.ndarray, np.ndarray]]
log = logging.getLogger(__name__)


class Counts(NamedTuple):
    """The distinct n-grams of one order."""

    context: np.ndarray  # the n-gram without its last word, as an index into the order below
    suffix: np.ndarray  # the n-gram without its first word, likewise
    word: np.ndarray
    raw: np.ndarray
    opens: np.ndarray  # whether it starts with <s>


def prune_thresholds(order: int, prune: Sequence[int]) -> list[int]:
    """One threshold for each order; the last given repeats."""
    if not 1 <= order <= MAX_ORDER:
        raise InputError(f"the order must be from 1 to {MAX_ORDER}, not {order}")
    if not 1 <= len(prune) <= order:
        raise InputError(f"an order of {order} takes 1 to {order} pruning thresholds, not {len(prune)}")
    if prune[0] < 0 or list(prune) != sorted(prune):
        raise InputError("pruning thresholds cannot be negative or fall as the order rises")
    return [*prune, *[prune[-1]] * (order - len(prune))]


def estimate(
    corpus: Corpus,
    order: int = 4,
    prune: Sequence[int] = (0,),
    progress: Callable[[float], None] = lambda share: None,
    size: int | None = None,
) -> Ngrams:
    """Estimate a model, leaving out the n-grams that occur no more often than their order's threshold.

    Of the rest, at most `size` stay: every word, and the longer n-grams that add most to the text's likelihood.
    """
    thresholds = prune_thresholds(order, prune)
    counts = _count(corpus, order, progress)
    kept = [level.raw > threshold for level, threshold in zip(counts, thresholds, strict=True)]
    kept[0][: len(SPECIAL_WORDS)] = True
    if kept[0].sum() == len(SPECIAL_WORDS):
        raise InputError(f"no word occurs more than {thresholds[0]} times, so pruning would leave none")
    adjusted = [_adjusted(level, above) for level, above in zip(counts, [*counts[1:], None], strict=True)]
    adjusted[0][START] = 0
    discounts = [_discounts(numbers, n) for n, numbers in enumerate(adjusted, 1)]
    if size is not None and size < sum(keep.sum() for keep in kept):
        kept = _most_useful(counts, kept, _interpolated(counts, kept, adjusted, discounts), size)

    levels: list[Level] = []
    word_numbers, lower_kept = np.cumsum(kept[0], dtype=np.int32) - 1, np.array([True])
    for level, keep, (probs, backoff) in zip(
        counts, kept, _interpolated(counts, kept, adjusted, discounts), strict=True
    ):
        if levels:
            levels[-1].backoff[:] = np.log10(np.maximum(backoff[lower_kept], 1e-99))
        context = (np.cumsum(lower_kept, dtype=np.int32) - 1)[level.context[keep]]
        logprob = np.log10(np.maximum(probs[keep], 1e-99)).astype(np.float32)
        levels.append(Level(context, word_numbers[level.word[keep]], logprob, np.zeros_like(logprob)))
        lower_kept = keep
    levels[0].logprob[START] = 0
    progress(1.0)
    return Ngrams(list(compress(corpus.words, kept[0])), levels)


def _interpolated(counts: list[Counts], kept: Orders, adjusted: Orders, discounts: Orders) -> Estimates:
    """For each order, its n-grams' probabilities and its contexts' back-off weights."""
    lower = np.array([1 / (kept[0].sum() - 1)])  # uniform over all words but <s>
    for level, keep, numbers, discount in zip(counts, kept, adjusted, discounts, strict=True):
        share = np.where(keep, numbers - discount[np.minimum(numbers, 3)], 0.0)
        totals = np.maximum(np.bincount(level.context, numbers, len(lower)), 1)
        backoff = 1 - np.bincount(level.context, share, len(lower)) / totals
        share /= totals[level.context]
        share += backoff[level.context] * lower[level.suffix]
        yield share, backoff
        lower = share


def _most_useful(counts: list[Counts], kept: Orders, estimates: Estimates, size: int) -> Orders:
    """Rank n-grams by the likelihood that dropping each would cost (Seymore and Rosenfeld, 1996)."""
    if (room := size - int(kept[0].sum())) < 0:
        raise InputError(f"the text has {kept[0].sum():,} words, which a size of {size:,} cannot hold; prune rare ones")
    gains, (lower, _) = [np.zeros(len(kept[0]), np.float32)], next(estimates)
    for level, keep, (probs, _) in zip(counts[1:], kept[1:], estimates, strict=True):
        rows, gain = np.flatnonzero(keep), np.full(len(keep), -np.inf, np.float32)
        gain[rows] = (level.raw[rows] - LUCK) * np.log(probs[rows] / lower[level.suffix[rows]])
        gains.append(gain)
        lower = probs
    for n in range(len(counts) - 1, 1, -1):  # an n-gram needs its context and its suffix
        rows = np.flatnonzero(kept[n])
        for parts in (counts[n].context, counts[n].suffix):
            np.maximum.at(gains[n - 1], parts[rows], gains[n][rows])
    ranked = np.concatenate([gain[keep] for gain, keep in zip(gains[1:], kept[1:], strict=True)])
    best_dropped = -np.partition(-ranked, room)[room]
    return [kept[0], *(gain > best_dropped for gain in gains[1:])]


def _count(corpus: Corpus, order: int, progress: Callable[[float], None]) -> list[Counts]:
    tokens, size = corpus.tokens, len(corpus.words)
    words, nothing = np.arange(size, dtype=np.int32), np.zeros(size, np.int32)
    counts = [Counts(nothing, nothing, words, np.bincount(tokens, minlength=size), words == START)]
    starts = np.arange(len(tokens), dtype=np.int32)
    numbers = tokens  # at each start, the index of the n-gram there
    for n in range(2, order + 1):
        starts = starts[tokens[starts + (n - 2)] != END]
        keys = numbers[starts].astype(np.int64) * size + tokens[starts + (n - 1)]
        by_key = starts[keys.argsort()]
        keys.sort()
        is_first = np.ones(len(keys), bool)
        is_first[1:] = keys[1:] != keys[:-1]
        del keys
        examples = by_key[is_first]
        raw = np.diff(np.flatnonzero(is_first), append=len(is_first)).astype(np.int32)
        context, suffix = numbers[examples], numbers[examples + 1]
        counts.append(Counts(context, suffix, tokens[examples + (n - 1)], raw, tokens[examples] == START))
        numbers = np.empty_like(tokens)
        numbers[by_key] = np.cumsum(is_first, dtype=np.int32) - 1
        progress((n - 1) / order)
    return counts


def _adjusted(level: Counts, above: Counts | None) -> np.ndarray:
    """How many distinct words precede each n-gram; the raw count at the top order and after <s>."""
    if above is None:
        return level.raw.copy()
    return np.where(level.opens, level.raw, np.bincount(above.suffix, minlength=len(level.raw)).astype(level.raw.dtype))


def _discounts(adjusted: np.ndarray, n: int) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    frequency = np.bincount(np.minimum(adjusted, 5), minlength=6)
    if frequency[1:4].all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * frequency[1] / (frequency[1] + 2 * frequency[2]) * frequency[k + 1] / frequency[k]
        if (discounts >= 0).all():
            return np.concatenate([[0.0], discounts])
    log.info("The text is too small or too regular to fit %d-gram discounts; using 0.5, 1 and 1.5", n)
    return FALLBACK_DISCOUNTS
