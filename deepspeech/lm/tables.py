"""A back-off model as an automaton in flat arrays, and the compiled queries on it.

Each n-gram is an arc. A state is a context that matters: an n-gram with longer ones after it, or with
a back-off weight. State 0 is the empty context, and its arcs are the unigrams in word order.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from deepspeech.jit import frozen, helper, i64, kernel
from deepspeech.lm.ngrams import LN10, START, Ngrams

EMPTY = 0


class Tables(NamedTuple):
    word: np.ndarray  # [arcs], ascending within each state
    logprob: np.ndarray  # [arcs], natural log
    is_state: np.ndarray  # [arcs / 64], a bit an arc; the k-th set bit is state k
    states_before: np.ndarray  # [arcs / 64], the set bits in all earlier entries
    first_arc: np.ndarray  # [states + 1]
    backoff: np.ndarray  # [states], natural log
    suffix: np.ndarray  # [states], the state to back off to


def assemble(
    word: np.ndarray,
    logprob: np.ndarray,
    is_state: np.ndarray,
    first_arc: np.ndarray,
    backoff: np.ndarray,
    suffix: np.ndarray,
) -> Tables:
    """Tables in the types that compiled code takes. Arrays that have them already are not copied."""
    bits = np.bitwise_count(is_state)
    return Tables(
        frozen(word, np.uint32),
        frozen(logprob, np.float32),
        frozen(is_state, np.uint64),
        frozen(np.cumsum(bits) - bits, np.uint32),
        frozen(first_arc, np.uint32),
        frozen(backoff, np.float32),
        frozen(suffix, np.uint32),
    )


def from_ngrams(ngrams: Ngrams) -> Tables:
    levels = ngrams.levels
    children = [np.bincount(up.context, minlength=len(at.word)) for at, up in zip(levels, levels[1:], strict=False)]
    fan_out = np.concatenate([*children, np.zeros(len(levels[-1].word), np.int64)])
    backoff = np.concatenate([*(level.backoff for level in levels[:-1]), np.zeros_like(levels[-1].backoff)])
    is_state = (fan_out > 0) | (backoff != 0)
    suffix = np.zeros(1 + is_state.sum(), np.uint32)
    tables = assemble(
        np.concatenate([level.word for level in levels]),
        np.concatenate([level.logprob for level in levels]) * np.float32(LN10),
        np.packbits(np.pad(is_state, (0, -len(is_state) % 64)), bitorder="little").view("<u8"),
        np.cumsum(np.concatenate([[0, len(ngrams.words)], fan_out[is_state]])),
        np.concatenate([[0], backoff[is_state] * LN10]),
        suffix,
    )
    if len(levels) > 2:
        _link_suffixes(tables, suffix)
    return tables


def is_sound(tables: Tables, words: int) -> bool:
    """Whether every query stays inside the arrays and ends. Compiled code checks no bounds itself."""
    arcs, states = len(tables.word), len(tables.suffix)
    return bool(
        len(tables.logprob) == arcs <= 64 * len(tables.is_state)
        and len(tables.backoff) == len(tables.first_arc) - 1 == states == 1 + np.bitwise_count(tables.is_state).sum()
        and tables.first_arc[1] == words
        and tables.first_arc[-1] == arcs
        and (tables.first_arc[:-1] <= tables.first_arc[1:]).all()
        and (tables.suffix[1:] < np.arange(1, states)).all()
    )


@intrinsic
def _count_bits(typing_context: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@helper
def first_at_least(word: np.ndarray, start: int, stop: int, target: int) -> int:
    """Binary search in word[start:stop], free of branches that the processor would mispredict."""
    at, size = start, stop - start
    while size > 0:
        half = size >> 1
        at += (size - half) * (word[np.uint64(at + half)] < target)
        size = half
    return at


@helper
def _state_of(tables: Tables, arc: int) -> int:
    """The state that an arc's n-gram is, or EMPTY if it is none."""
    bits = tables.is_state[arc >> 6] << np.uint64(63 - (arc & 63))
    if not bits >> np.uint64(63):
        return EMPTY
    return i64(tables.states_before[arc >> 6]) + i64(_count_bits(bits))


@helper
def follow(tables: Tables, state: int, word: int) -> tuple[float, int]:
    """The log-probability of `word` in `state`, and the state after it."""
    logprob, found = 0.0, False
    while state != EMPTY:
        stop = i64(tables.first_arc[state + 1])
        arc = first_at_least(tables.word, i64(tables.first_arc[state]), stop, word)
        if arc < stop and tables.word[arc] == word:
            if not found:
                logprob, found = logprob + tables.logprob[arc], True
            after = _state_of(tables, arc)
            if after != EMPTY:
                return logprob, after
        elif not found:
            logprob += tables.backoff[state]
        state = tables.suffix[state]
    return logprob if found else logprob + tables.logprob[word], _state_of(tables, word)


@kernel
def score_sentences(tables: Tables, words: np.ndarray, lengths: np.ndarray, log_probs: np.ndarray) -> None:
    """Fill `log_probs` for `words`, which are sentences of `lengths`, end to end."""
    at = 0
    for length in lengths:
        state = _state_of(tables, i64(START))
        for i in range(at, at + length):
            log_probs[i], state = follow(tables, state, words[i])
        at += length


@kernel
def follow_each(tables: Tables, states: np.ndarray, words: np.ndarray, log_probs: np.ndarray) -> None:
    """Fill `log_probs`, and move each of `states` past its word."""
    for i in range(len(words)):
        log_probs[i], states[i] = follow(tables, states[i], words[i])


@kernel
def _link_suffixes(tables: Tables, suffix: np.ndarray) -> None:
    """Fill `suffix`, which is `tables.suffix` made writable. Shorter contexts come first, so theirs are ready."""
    for state in range(1, len(suffix)):
        for arc in range(i64(tables.first_arc[state]), i64(tables.first_arc[state + 1])):
            longer = _state_of(tables, arc)
            if longer != EMPTY:
                suffix[longer] = follow(tables, i64(suffix[state]), i64(tables.word[arc]))[1]
