"""A prefix of the text, and what the language model and hot words make of it, label by label.

Inside a word, a prefix is charged for the likeliest word that it can still become in its context, at
the model's full order. Once no n-gram of the context can match, the prefix backs off at once, so
that prefixes with different pasts soon recombine, and only the best of them need live.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from deepspeech.decode.callback import MARGIN, STATE_STEP, call
from deepspeech.decode.hotwords import WORD_START, Hotwords
from deepspeech.decode.lexicon import OUTSIDE, ROOT, Lexicon, descend
from deepspeech.jit import REORDER, helper, i64
from deepspeech.lm.ngrams import END, START, UNKNOWN
from deepspeech.lm.tables import EMPTY, Tables, first_at_least, follow

HOT_WORD_FLOOR = math.log(1e-6)  # a hot word is at least as likely as a rare word
FORBIDDEN = 100.0  # what a word costs that may not be written; finite, so that some prefix always lives
MIXER = np.uint64(0x9E3779B97F4A7C15)

PREFIX = np.dtype(
    [
        ("blank", np.float64),  # the mass of paths that end in a blank, times exp(weight), over the best prefix's
        ("non_blank", np.float64),  # likewise for paths that end in the last label
        ("text", np.uint64),  # a hash of the labels
        ("future", np.uint64),  # a hash of all that decides later scores
        ("weight", np.float64),  # everything but the acoustic score, with estimates for the open word
        ("lm", np.float64),  # the log-probability of the closed words
        ("bonus", np.float64),  # beta for each word begun, and hot word rewards
        ("owed", np.float32),  # back-off weights paid in the open word
        ("last_lift", np.float32),  # what HOT_WORD_FLOOR adds to the last closed word, if its phrase is completed
        ("earlier_lift", np.float32),  # likewise for the words before it
        ("state", np.int32),
        ("node", np.int32),
        ("letters", np.int32),  # in the open word
        ("hot", np.int32),
        ("last", np.int32),  # label
        ("step", np.int32),  # the latest on the backpointers
        ("fresh", np.int32),  # whether `last` is still to be put on the backpointers
    ]
)
ANSWER = np.dtype([("key", np.uint64), ("state", np.int32), ("paid", np.float32), ("logprob", np.float64)])
Prefix = Any  # a PREFIX record


class Scorer(NamedTuple):
    tables: Tables
    lexicon: Lexicon
    hotwords: Hotwords
    alpha: float
    beta: float
    unknown_word: float  # the log-probability of a word that the model lacks, before its letters
    unknown_letter: float
    unknown_words: bool  # whether such words may be written
    # The lexicon and the hot words are spelled in letters. Those are the labels themselves, except for word pieces.
    letters: np.ndarray  # of all labels, end to end, and then of one more label, which ends the text
    letter_starts: np.ndarray  # [labels + 2]
    longest: int  # letters in a label
    space: int  # letter, or -1
    gap: int  # the label that is only a space, or -1
    by_character: bool
    callback: int  # an address, or 0 if `tables` hold the whole model
    answers: np.ndarray  # a direct-mapped cache of ANSWER; a power of two long


@helper
def mix(hashed: np.uint64, value: int) -> np.uint64:
    mixed = (hashed ^ np.uint64(value)) * MIXER
    return mixed ^ (mixed >> np.uint64(29))


@helper
def _cache_slot(scorer: Scorer, state: int, subject: int) -> tuple[np.uint64, np.uint64]:
    key = mix(MIXER, (state << 32) + subject)
    return key & np.uint64(len(scorer.answers) - 1), key


@helper
def _word_after(scorer: Scorer, state: int, word: int) -> tuple[float, int]:
    slot, key = _cache_slot(scorer, state, word)
    answer = scorer.answers[slot]
    if answer.key != key:
        answer.key = key
        if scorer.callback:
            packed = call(scorer.callback, state, word)
            answer.state = packed // STATE_STEP
            answer.logprob = MARGIN - (packed - answer.state * STATE_STEP)
        else:
            answer.logprob, answer.state = follow(scorer.tables, state, word)
    return answer.logprob, i64(answer.state)


@partial(helper, fastmath=REORDER | {"nnan"})
def _largest(values: np.ndarray, start: int, stop: int) -> float:
    largest = values[start]
    for i in range(start + 1, stop):
        largest = max(largest, values[np.uint64(i)])
    return largest


@helper
def _look_ahead(scorer: Scorer, prefix: Prefix) -> float:
    """Back `prefix` off as far as its open word allows. Returns the best log-probability still in reach."""
    tables, node = scorer.tables, scorer.lexicon.nodes[prefix.node]
    if prefix.state == EMPTY or scorer.callback:
        return node.best_unigram
    slot, key = _cache_slot(scorer, i64(prefix.state), ~i64(prefix.node) & 0xFFFFFFFF)
    answer = scorer.answers[slot]
    if answer.key != key:
        answer.key, answer.state = key, EMPTY
        state, best, backoff, paid = i64(prefix.state), -np.inf, 0.0, 0.0
        while state != EMPTY:
            stop = i64(tables.first_arc[state + 1])
            start = first_at_least(tables.word, i64(tables.first_arc[state]), stop, i64(node.low))
            if start < stop and tables.word[start] < node.high:
                stop = first_at_least(tables.word, start, min(stop, start + node.high - node.low), i64(node.high))
                best = max(best, backoff + _largest(tables.logprob, start, stop))
                if answer.state == EMPTY:
                    answer.state = state
            backoff += tables.backoff[state]
            if answer.state == EMPTY:
                paid = backoff
            state = i64(tables.suffix[state])
        answer.paid, answer.logprob = paid, max(best, backoff + node.best_unigram) - paid
    prefix.state = answer.state
    prefix.owed += answer.paid
    return answer.logprob


@helper
def _leave_lexicon(scorer: Scorer, prefix: Prefix) -> None:
    prefix.node = OUTSIDE
    while prefix.state != EMPTY and not scorer.callback:
        prefix.owed += scorer.tables.backoff[prefix.state]
        prefix.state = scorer.tables.suffix[prefix.state]


@helper
def _unknown(scorer: Scorer, prefix: Prefix) -> float:
    return scorer.unknown_word + scorer.unknown_letter * prefix.letters


@helper
def _floored(prefix: Prefix, logprob: float) -> float:
    return max(logprob, HOT_WORD_FLOOR) if prefix.hot > WORD_START else logprob


@helper
def _close_word(scorer: Scorer, prefix: Prefix) -> bool:
    """Returns whether the model has the word."""
    node = scorer.lexicon.nodes[max(prefix.node, ROOT)]
    first, stop, logprob = node.low, node.spelled, 0.0
    if first == stop:
        _leave_lexicon(scorer, prefix)
        # Models give <unk> anything from 1e-100 to a few percent, so only its context's effect is kept.
        first, stop, logprob = UNKNOWN, UNKNOWN + 1, _unknown(scorer, prefix) - scorer.tables.logprob[UNKNOWN]
    state, best = i64(prefix.state), -np.inf
    for word in range(first, stop):  # more than one where the model has the word in several letter cases
        candidate, after = _word_after(scorer, state, i64(word))
        if candidate > best:
            best, prefix.state = candidate, after
    logprob += prefix.owed + best
    prefix.lm += logprob if logprob > -np.inf else _floored(prefix, logprob)
    if prefix.hot > WORD_START and logprob > -np.inf:
        prefix.earlier_lift += prefix.last_lift
        prefix.last_lift = _floored(prefix, logprob) - logprob
    prefix.node, prefix.letters, prefix.owed = ROOT, 0, 0.0
    return first != UNKNOWN


@helper
def lift(prefix: Prefix) -> float:
    return prefix.earlier_lift + prefix.last_lift


@helper
def _follow_phrase(scorer: Scorer, prefix: Prefix, label: int) -> None:
    """Move in the automaton, and take back the lift of words that are no longer in a match."""
    hotwords, before = scorer.hotwords, prefix.hot
    prefix.hot = hotwords.after[before, hotwords.column[label]]
    prefix.bonus += hotwords.reward[prefix.hot]
    kept = hotwords.words[prefix.hot] - (label == scorer.space or scorer.space < 0)
    if kept < hotwords.words[before] or prefix.hot <= WORD_START:
        prefix.earlier_lift = 0.0
        if kept <= 0:
            prefix.last_lift = 0.0


@helper
def _complete_phrase(hotwords: Hotwords, prefix: Prefix) -> None:
    prefix.lm += prefix.last_lift
    prefix.last_lift = 0.0
    if hotwords.completed[prefix.hot] == hotwords.words[prefix.hot]:
        prefix.lm += prefix.earlier_lift
        prefix.earlier_lift = 0.0


@helper
def begin(scorer: Scorer, prefix: Prefix) -> None:
    """Make a zeroed record the empty prefix."""
    prefix.blank, prefix.last, prefix.step, prefix.hot = 1.0, scorer.gap, -1, WORD_START
    prefix.text = prefix.future = MIXER
    prefix.state = _word_after(scorer, i64(EMPTY), i64(START))[1]


@helper
def extend(scorer: Scorer, prefix: Prefix, label: int) -> None:
    """Append a label, and bring all fields but the masses and the backpointers up to date."""
    hotwords = scorer.hotwords
    for at in range(scorer.letter_starts[label], scorer.letter_starts[label + 1]):
        letter = i64(scorer.letters[at])
        if letter != scorer.space or prefix.letters or scorer.by_character:  # a word piece may open the first word
            _append(scorer, prefix, letter)
    credit = estimate = 0.0
    if prefix.letters:
        ahead = _unknown(scorer, prefix) if prefix.node == OUTSIDE else _look_ahead(scorer, prefix)
        estimate = _floored(prefix, prefix.owed + ahead)
    if hotwords.boost:
        credit, estimate = hotwords.credit[prefix.hot], estimate + lift(prefix)
    prefix.weight = scorer.alpha * (prefix.lm + estimate) + prefix.bonus + credit
    prefix.last = label
    place = (i64(prefix.state) << 32) + prefix.node
    prefix.future = mix(mix(MIXER, place), (i64(prefix.hot) << 32) + label)


@helper
def _append(scorer: Scorer, prefix: Prefix, letter: int) -> None:
    hotwords, lexicon = scorer.hotwords, scorer.lexicon
    if hotwords.boost:
        _follow_phrase(scorer, prefix, letter)
    spells, closes = lexicon.label_starts[letter] < lexicon.label_starts[letter + 1], scorer.by_character
    if spells and (letter != scorer.space or closes):
        if prefix.letters == 0:
            prefix.bonus += scorer.beta
        prefix.letters += 1
        if prefix.node != OUTSIDE:
            prefix.node = descend(lexicon, i64(prefix.node), letter)
            if prefix.node == OUTSIDE:
                _leave_lexicon(scorer, prefix)
    is_known = prefix.node != OUTSIDE
    if prefix.letters and (letter == scorer.space or closes):
        is_known = _close_word(scorer, prefix)
    if hotwords.boost and hotwords.completed[prefix.hot]:
        _complete_phrase(hotwords, prefix)
    prefix.text = mix(prefix.text, letter)
    if not (is_known or scorer.unknown_words):
        prefix.bonus -= FORBIDDEN


@helper
def end_sentence(scorer: Scorer, prefix: Prefix) -> None:
    """Score the end of the text, after the last word is closed."""
    prefix.lm += _word_after(scorer, i64(prefix.state), i64(END))[0]
    prefix.weight = scorer.alpha * prefix.lm + prefix.bonus
