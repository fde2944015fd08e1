"""Counting n-grams by an external merge sort. One of order n is a pair: an n-gram of the order below, and a word."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deepspeech.errors import InputError
from deepspeech.lm.columns import Array, Column, Space
from deepspeech.lm.corpus import Corpus
from deepspeech.lm.ngrams import END, START

NONE = -1  # where no n-gram starts, since its sentence ends too soon
MAX_NGRAMS = 2**31 - 1  # of one order
SAMPLES = 64  # keys of each sorted run, at least, from which the merge's parts are chosen


class Counts(NamedTuple):
    """The distinct n-grams of one order, sorted."""

    context: Array  # the n-gram without its last word, as an index into the order below
    suffix: Array  # the n-gram without its first word, likewise
    word: Array
    raw: Array
    opening: range  # those that start with <s>


class Runs(NamedTuple):
    """The distinct n-grams of each span of the text, end to end."""

    key: Column  # context * words + word
    suffix: Column
    raw: Column  # after the merge, each one's index among all
    edges: list[int]


def count(corpus: Corpus, order: int, space: Space, progress: Callable[[float], None]) -> list[Counts]:
    tokens, size = corpus.tokens, len(corpus.words)
    nothing, raw = np.zeros(size, np.int32), sum(np.bincount(part, minlength=size) for part in space.parts(tokens))
    counts = [Counts(nothing, nothing, np.arange(size, dtype=np.int32), raw, range(START, START + 1))]
    numbers: Array = tokens  # at each place, the index of the n-gram that starts there
    for n in range(2, order + 1):
        runs, numbers = _sorted_runs(tokens, numbers, n, size, space, n < order)
        counts.append(_merged(runs, size, counts[-1].opening, space, n < order))
        for span, (start, stop) in zip(space.spans(len(numbers)), pairwise(runs.edges), strict=False):
            numbers[span] = np.append(runs.raw[start:stop], np.int32(NONE))[numbers[span]]
        progress((n - 1) / order)
    return counts


def _sorted_runs(tokens: Array, numbers: Array, n: int, size: int, space: Space, goes_on: bool) -> tuple[Runs, Column]:
    """If counting `goes_on`, also each place's n-gram within its run."""
    runs, inner = Runs(space.column(np.int64), space.column(np.int32), space.column(np.int32), [0]), space.column("i4")
    for span in space.spans(len(tokens)):
        words, shorter = tokens[span.start + n - 2 : span.stop + n - 1], numbers[span.start : span.stop + 1]
        starts = np.flatnonzero((words[:-1] != END) & (shorter[: max(len(words) - 1, 0)] != NONE))
        keys, raw, by_key, firsts = _distinct(shorter[starts].astype(np.int64) * size + words[starts + 1])
        starts = starts[by_key]
        for column, values in zip(runs[:3], (keys, shorter[starts[firsts] + 1], raw), strict=True):
            column.append(values)
        runs.edges.append(len(runs.key))
        if goes_on:
            places = np.full(span.stop - span.start, NONE, np.int32)
            places[starts] = np.repeat(np.arange(len(keys), dtype=np.int32), raw)
            inner.append(places)
    return runs, inner


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, how often each occurs, the order that sorts `keys`, and where each first stands in that."""
    lowest = int(keys.min()) if len(keys) else 0
    bits = len(keys).bit_length()
    if len(keys) and (int(keys.max()) - lowest) >> (64 - bits) == 0:  # sorting values is much faster than argsort
        both = (keys - lowest).view(np.uint64) << bits | np.arange(len(keys), dtype=np.uint64)
        both.sort()
        by_key, keys = (both & (1 << bits) - 1).view(np.int64), (both >> bits).view(np.int64) + lowest
    else:
        keys = keys[by_key := keys.argsort()]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[firsts], np.diff(firsts, append=len(keys)), by_key, firsts


def _merged(runs: Runs, size: int, opening: range, space: Space, goes_on: bool) -> Counts:
    """Each part of the merge takes one range of keys from every run."""
    spans = [slice(*pair) for pair in pairwise(runs.edges)]
    step = max(space.rows // max(SAMPLES, 4 * len(spans)), 1)
    samples = np.sort(np.concatenate([runs.key[span][step - 1 :: step].copy() for span in spans]))
    limits = np.append(np.unique(samples[:: max(3 * space.rows // 4 // step, 1)]), np.iinfo(np.int64).max)
    cuts = np.array([span.start + np.append(0, np.searchsorted(runs.key[span], limits)) for span in spans])
    context, suffix, word, raw = (space.column(np.int32) for _ in range(4))
    opens = np.zeros(2, np.int64)
    for starts, stops in pairwise(cuts.T.tolist()):
        pieces = list(map(slice, starts, stops))
        keys, suffixes, times = (np.concatenate([column[piece] for piece in pieces]) for column in runs[:3])
        keys, repeats, by_key, firsts = _distinct(keys)
        if len(word) + len(keys) > MAX_NGRAMS:
            raise InputError(f"the text has over {MAX_NGRAMS:,} n-grams of one order, which no model file can hold")
        if goes_on:
            numbers = np.empty(len(by_key), np.int32)
            numbers[by_key] = np.repeat(np.arange(len(word), len(word) + len(keys), dtype=np.int32), repeats)
            for piece, part in zip(pieces, np.split(numbers, np.cumsum(np.subtract(stops, starts))), strict=False):
                runs.raw[piece] = part
        contexts = keys // size
        opens += np.searchsorted(contexts, (opening.start, opening.stop))
        context.append(contexts)
        word.append(keys - contexts * size)
        suffix.append(suffixes[by_key[firsts]])
        raw.append(np.diff(times[by_key].cumsum(dtype=np.int64)[firsts + repeats - 1], prepend=0))
    return Counts(context, suffix, word, raw, range(*opens.tolist()))
