"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998), with the conventions of KenLM's lmplz."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress

import numpy as np

from deepspeech.errors import InputError
from deepspeech.lm.columns import Array, Column, Links, Workspace
from deepspeech.lm.corpus import Corpus
from deepspeech.lm.counting import Counts, count
from deepspeech.lm.ngrams import MAX_ORDER, SPECIAL_WORDS, START, Level, Ngrams

FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])
LUCK = 0.9  # taken from each count when n-grams are ranked, since the rarest seldom recur
Orders = list[Array]  # one for each order
Estimates = Iterator[tuple[Column, Column, Column]]
log = logging.getLogger(__name__)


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
    space: Workspace = Workspace(),  # noqa: B008
) -> Ngrams:
    """Estimate a model, leaving out the n-grams that occur no more often than their order's threshold.

    Of the rest, at most `size` stay: every word, and the longer n-grams that add most to the text's likelihood.
    Where `space` has a folder, the result lies there. Its numbers do not depend on `space`.
    """
    thresholds = prune_thresholds(order, prune)
    counts = count(corpus, order, space, progress)
    is_word = counts[0].raw > thresholds[0]
    is_word[: len(SPECIAL_WORDS)] = True
    if is_word.sum() == len(SPECIAL_WORDS):
        raise InputError(f"no word occurs more than {thresholds[0]} times, so pruning would leave none")
    longer = zip(counts[1:], thresholds[1:], strict=True)
    kept = [is_word, *(space.mapped(bool, partial(np.less, threshold), level.raw) for level, threshold in longer)]
    suffixes = [Links(x.suffix, n, space) for x, n in zip(counts, [1, *map(len, kept)], strict=False)]
    adjusted = [*map(partial(_adjusted, space=space), counts, suffixes[1:]), counts[-1].raw]
    adjusted[0] = np.where(counts[0].word == START, 0, adjusted[0][:])
    discounts = [_discounts(numbers, n, space) for n, numbers in enumerate(adjusted, 1)]
    interpolated = partial(_interpolated, counts, suffixes, adjusted, discounts, space)
    if size is not None and size < sum(np.count_nonzero(part) for keep in kept for part in space.parts(keep)):
        kept = _most_useful(counts, suffixes, kept, interpolated(kept), size, space)

    levels, links = list[Level](), []
    lower_kept: Array = np.array([True])
    word_numbers = np.cumsum(is_word, dtype=np.int32) - 1
    for n, (level, keep, (probs, _, backoff)) in enumerate(zip(counts, kept, interpolated(kept), strict=True)):
        if levels:
            levels[-1] = levels[-1]._replace(backoff=space.mapped(np.float32, _log10, backoff, lower_kept))
        context, word, suffix = level.context, level.word, level.suffix
        if not all(part.all() for array in (lower_kept, keep) for part in space.parts(array)):
            ranks = space.ranks(lower_kept)
            context = space.mapped(np.int32, partial(_renumbered, partial(space.gather_sorted, ranks)), context, keep)
            word = space.mapped(np.int32, partial(_renumbered, word_numbers.take), word, keep)
            suffix = space.mapped(np.int32, np.compress, keep, suffixes[n].gather(ranks)) if n + 1 < order else None
        logprob = space.mapped(np.float32, _log10, probs, keep)
        levels.append(Level(context, word, logprob, np.broadcast_to(np.float32(0), len(logprob))))
        links.append(suffix)
        lower_kept = keep
    levels[0].logprob[START : START + 1] = np.zeros(1)
    progress(1.0)
    ngrams = Ngrams(list(compress(corpus.words, is_word)), levels, links)
    return ngrams if space.folder else ngrams.in_memory()


def _log10(values: np.ndarray, keep: np.ndarray) -> np.ndarray:
    return np.log10(np.maximum(values if keep.all() else values[keep], 1e-99))


def _renumbered(numbers_of: Callable[[np.ndarray], np.ndarray], values: np.ndarray, keep: np.ndarray) -> np.ndarray:
    return numbers_of(values[keep])


def _interpolated(
    counts: list[Counts], suffixes: list[Links], adjusted: Orders, discounts: Orders, space: Workspace, kept: Orders
) -> Estimates:
    """For each order, its n-grams' probabilities, those of their suffixes, and its contexts' back-off weights."""
    lower: Array = np.array([1 / (kept[0].sum() - 1)])  # uniform over all words but <s>
    for level, links, keep, all_numbers, discount in zip(counts, suffixes, kept, adjusted, discounts, strict=True):
        shorter, probs, backoffs = links.gather(lower), space.column(np.float64), space.column(np.float64)
        for parents, span, context in space.context_groups(level.context, len(lower)):
            numbers, size, context = all_numbers[span], parents.stop - parents.start, context.astype(np.intp)
            share = (numbers - discount.take(np.minimum(numbers, 3))) * keep[span]
            totals = np.maximum(np.bincount(context, numbers, size), 1)
            backoffs.append(backoff := 1 - np.bincount(context, share, size) / totals)
            share /= totals.take(context)
            share += backoff.take(context) * shorter[span]
            probs.append(share)
        yield probs, shorter, backoffs
        lower = probs


def _most_useful(
    counts: list[Counts], suffixes: list[Links], kept: Orders, estimates: Estimates, size: int, space: Workspace
) -> Orders:
    """Rank n-grams by the likelihood that dropping each would cost (Seymore and Rosenfeld, 1996)."""
    if (room := size - int(kept[0].sum())) < 0:
        raise InputError(f"the text has {kept[0].sum():,} words, which a size of {size:,} cannot hold; prune rare ones")

    def gain(raw: np.ndarray, keep: np.ndarray, probs: np.ndarray, shorter: np.ndarray) -> np.ndarray:
        gains = np.full(len(keep), -np.inf, np.float32)
        gains[keep] = (raw[keep] - LUCK) * np.log(probs[keep] / shorter[keep])
        return gains

    orders = zip(counts, kept, estimates, strict=True)
    gains = [space.mapped(np.float32, gain, level.raw, keep, *found[:2]) for level, keep, found in orders]
    for n in range(len(counts) - 1, 1, -1):  # an n-gram needs its context and its suffix
        for links in (Links(counts[n].context, len(gains[n - 1]), space), suffixes[n]):
            links.scatter(np.maximum, gains[n - 1], gains[n])
    best_dropped = _ranked(gains[1:], room, space)
    return [kept[0], *(space.mapped(bool, partial(np.less, best_dropped), column) for column in gains[1:])]


def _ranked(columns: Sequence[Column], rank: int, space: Workspace) -> np.float32:
    """The value at `rank` among these, from the highest and from 0. Each of two passes finds half of its bits."""

    def falling(bits: np.ndarray) -> np.ndarray:  # as integers in the order wanted; it is its own inverse
        return np.where(bits >> 31, bits, bits ^ 0x7FFFFFFF)

    found = 0
    for shift in (16, 0):
        keys = (falling(part.view(np.uint32)) >> shift for column in columns for part in space.parts(column))
        totals = np.cumsum(sum(np.bincount(key[key >> 16 == found] & 0xFFFF, minlength=1 << 16) for key in keys))
        digit = int(np.searchsorted(totals, rank, "right"))
        found, rank = found << 16 | digit, rank - (int(totals[digit - 1]) if digit else 0)
    return np.float32(falling(np.array([found], np.uint32)).view(np.float32)[0])


def _adjusted(level: Counts, above: Links, space: Workspace) -> Column:
    """How many distinct words precede each n-gram; after <s>, its raw count."""
    numbers = space.mapped(level.raw.dtype, np.zeros_like, level.raw)
    above.scatter(np.add, numbers)
    for span in space.spans(len(level.opening)):
        span = slice(level.opening.start + span.start, level.opening.start + span.stop)
        numbers[span] = level.raw[span]
    return numbers


def _discounts(adjusted: Array, n: int, space: Workspace) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    frequency = sum((np.bincount(np.minimum(part, 5), minlength=6) for part in space.parts(adjusted)), np.zeros(6))
    if frequency[1:4].all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * frequency[1] / (frequency[1] + 2 * frequency[2]) * frequency[k + 1] / frequency[k]
        if (discounts >= 0).all():
            return np.concatenate([[0.0], discounts])
    log.info("The text is too small or too regular to fit %d-gram discounts; using 0.5, 1 and 1.5", n)
    return FALLBACK_DISCOUNTS
