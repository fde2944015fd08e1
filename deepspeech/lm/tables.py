"""A back-off model as an automaton in flat arrays, and the compiled queries on it.

Each n-gram is an arc. A state is a context that matters: an n-gram with longer ones after it, or with
a back-off weight. State 0 is the empty context, and its arcs are the unigrams in word order.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from deepspeech.errors import InputError
from deepspeech.jit import frozen, helper, i64, kernel
from deepspeech.lm.columns import Array, Column, Links, Workspace
from deepspeech.lm.ngrams import LN10, START, Ngrams

EMPTY = 0
MAX_ARCS = 2**32 - 1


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
    arrays = {name: array[:] for name, array in table_columns(ngrams, Workspace()).items()}
    tables = assemble(**arrays)
    if len(ngrams.levels) > 2 and not ngrams.suffixes:
        _link_suffixes(tables, arrays["suffix"])
    return tables


def table_columns(ngrams: Ngrams, space: Workspace) -> dict[str, Column]:
    """The arguments of `assemble`. The suffixes are all zero unless `ngrams` has its own."""
    kinds = {"word": "<u4", "logprob": "<f4", "is_state": bool, "first_arc": "<u4", "backoff": "<f4", "suffix": "<u4"}
    columns, levels = {name: space.column(kind) for name, kind in kinds.items()}, ngrams.levels
    if sum(len(level.word) for level in levels) > MAX_ARCS:
        raise InputError(f"a model file holds at most {MAX_ARCS:,} n-grams; prune the text's, or limit their number")
    word, logprob, is_state, first_arc, backoff, suffix = columns.values()
    first_arc.append([0, arcs := len(ngrams.words)])
    backoff.append([0])
    suffix.append([0])
    lower_states: Array = np.array([EMPTY])
    for n, level in enumerate(levels):
        for span in space.spans(len(level.word)):
            word.append(level.word[span])
            logprob.append(level.logprob[span] * np.float32(LN10))
        chosen, first_state = space.column(bool), len(backoff)
        for span, _, context in space.context_groups(levels[n + 1].context, len(level.word)) if levels[n + 1 :] else ():
            fan_out, weights = np.bincount(context, minlength=span.stop - span.start), level.backoff[span]
            chosen.append(states := (fan_out > 0) | (weights != 0))
            is_state.append(states)
            first_arc.append(arcs + np.cumsum(fan_out[states]))
            backoff.append(weights[states] * LN10)
            arcs += len(context)
        if ngrams.suffixes and len(chosen):  # the suffix of an estimated model's state is a state too
            shorter = space.mapped(np.int32, np.compress, chosen, ngrams.suffixes[n])
            for part in space.parts(Links(shorter, len(lower_states), space).gather(lower_states)):
                suffix.append(part)
            lower_states = space.ranks(chosen, first_state)
    for column, length in ((is_state, -(-len(word) // 64) * 64), (suffix, len(backoff))):
        for span in space.spans(length - len(column)):
            column.append(np.zeros(span.stop - span.start, column.dtype))
    return columns | {
        "is_state": space.mapped("<u8", lambda x: np.packbits(x, bitorder="little").view("<u8"), is_state)
    }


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
