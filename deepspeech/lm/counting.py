"""Counting n-grams by an external merge sort. One of order n is a pair: an n-gram of the order below, and a word."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from deepspeech.errors import InputError
from deepspeech.lm.columns import Array, Column, Workspace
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


def count(corpus: Corpus, order: int, space: Workspace, progress: Callable[[float], None]) -> list[Counts]:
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


def _sorted_runs(
    tokens: Array, numbers: Array, n: int, size: int, space: Workspace, goes_on: bool
) -> tuple[Runs, Column]:
    """If counting `goes_on`, also each place's n-gram within its run."""
    runs, inner = Runs(space.column(np.int64), space.column(np.int32), space.column(np.int32), [0]), space.column("i4")

    def run(span: slice) -> tuple[np.ndarray, ...]:
        words, shorter = tokens[span.start + n - 2 : span.stop + n - 1], numbers[span.start : span.stop + 1]
        starts = np.flatnonzero((words[:-1] != END) & (shorter[: max(len(words) - 1, 0)] != NONE))
        keys, raw, by_key, firsts = _distinct(shorter.take(starts).astype(np.int64) * size + words[1:].take(starts))
        starts, places = starts.take(by_key), np.full((span.stop - span.start) * goes_on, NONE, np.int32)
        if goes_on:
            places[starts] = np.repeat(np.arange(len(keys), dtype=np.int32), raw)
        return keys, shorter[1:].take(starts.take(firsts)), raw, places

    for parts in space.map(run, space.spans(len(tokens))):
        for column, values in zip((*runs[:3], inner), parts, strict=True):
            column.append(values)
        runs.edges.append(len(runs.key))
    return runs, inner


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, how often each occurs, the order that sorts `keys`, and where each first stands in that.

    Sorting values is several times as fast as argsort, so each key's low bits are sorted with its place beside them.
    Any higher bits follow by a radix sort.
    """
    bits, relative = max(len(keys).bit_length(), 1), (keys - (keys.min() if len(keys) else 0)).view(np.uint64)
    both = relative << bits | np.arange(len(keys), dtype=np.uint64)
    both.sort()
    by_key = (both & (1 << bits) - 1).view(np.int64)
    if highest := int(relative.max(initial=0)) >> 64 - bits:
        high = (relative >> 64 - bits).astype(np.min_scalar_type(highest))
        by_key = by_key.take(high.take(by_key).argsort(kind="stable"))
    keys = keys.take(by_key)
    firsts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
    return keys.take(firsts), np.diff(firsts, append=len(keys)), by_key, firsts


def _merged(runs: Runs, size: int, opening: range, space: Workspace, goes_on: bool) -> Counts:
    """Each part of the merge takes one range of keys from every run."""
    spans = [slice(*pair) for pair in pairwise(runs.edges)]
    step = max(space.rows // max(SAMPLES, 4 * len(spans)), 1)
    samples = np.sort(np.concatenate([runs.key[span][step - 1 :: step].copy() for span in spans]))
    limits = np.append(np.unique(samples[:: max(3 * space.rows // 4 // step, 1)]), np.iinfo(np.int64).max)
    cuts = np.array([span.start + np.append(0, np.searchsorted(runs.key[span], limits)) for span in spans])
    context, suffix, word, raw = (space.column(np.int32) for _ in range(4))
    opens = np.zeros(2, np.int64)

    def merge(pieces: list[slice]) -> tuple[Any, ...]:
        keys, suffixes, times = (np.concatenate([column[piece] for piece in pieces]) for column in runs[:3])
        keys, repeats, by_key, firsts = _distinct(keys)
        numbers = np.empty(len(by_key) * goes_on, np.int32)
        if goes_on:
            numbers[by_key] = np.repeat(np.arange(len(keys), dtype=np.int32), repeats)
        totals = np.diff(times.take(by_key).cumsum(dtype=np.int64).take(firsts + repeats - 1), prepend=0)
        contexts = keys // size
        return pieces, numbers, contexts, suffixes.take(by_key.take(firsts)), keys - contexts * size, totals

    parts = (list(map(slice, starts.tolist(), stops.tolist())) for starts, stops in pairwise(cuts.T))
    for pieces, numbers, *found in space.map(merge, parts):
        if len(word) + len(found[0]) > MAX_NGRAMS:
            raise InputError(f"the text has over {MAX_NGRAMS:,} n-grams of one order, which no model file can hold")
        numbers += len(word)
        for piece in pieces if goes_on else ():
            runs.raw[piece], numbers = numbers[: piece.stop - piece.start], numbers[piece.stop - piece.start :]
        opens += np.searchsorted(found[0], (opening.start, opening.stop))
        for column, values in zip((context, suffix, word, raw), found, strict=True):
            column.append(values)
    return Counts(context, suffix, word, raw, range(*opens.tolist()))
