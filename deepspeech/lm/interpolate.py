"""Merging n-gram models into one back-off model, so that the search can use their mixture at full speed."""

from collections.abc import Iterator, Sequence

import numpy as np

from deepspeech.errors import InputError
from deepspeech.lm.model import LanguageModel
from deepspeech.lm.ngrams import START, UNKNOWN, Level, Ngrams, vocabulary
from deepspeech.lm.tables import EMPTY, Tables, follow_each

LEAST_REST = 1e-6  # of a context's probability; rounded scores can add up to more than all of it


def interpolate(models: Sequence[LanguageModel], weights: Sequence[float]) -> Ngrams:
    """Each n-gram of any model gets the weighted mean of their probabilities. Words are taken in lower case."""
    words = vocabulary(word.lower() for model in models for word in model.words)
    members, levels = [_Member(model, words) for model in models], list[Level]()
    context, word = np.zeros(len(words), np.int32), np.arange(len(words), dtype=np.int32)
    for n in range(max(model.order for model in models)):
        if n:
            own = [member.next_keys(len(words)) for member in members]
            keys = np.unique(np.concatenate(own))
            for member, own_keys in zip(members, own, strict=True):
                member.places = np.searchsorted(keys, own_keys)
            context, word = (part.astype(np.int32) for part in np.divmod(keys, len(words)))
        probs, backoffs, rests = map(np.array, zip(*(member.step(context, word) for member in members), strict=True))
        mixed = np.average(probs, 0, weights)
        if n:  # what each model leaves for the other words, over what they have after the shorter context
            levels[-1].backoff[:] = np.log10(np.average(backoffs * rests, 0, weights) / np.average(rests, 0, weights))
        else:  # a small model's unknown words are mostly known to a large one
            mixed[UNKNOWN], mixed[START] = probs[:, UNKNOWN].min(), 1
        logprob = np.log10(np.maximum(mixed, 1e-99)).astype(np.float32)
        levels.append(Level(context, word, logprob, np.zeros_like(logprob)))
    return Ngrams(words, levels)


class _Member:
    """One model, walked order by order beside the merged one."""

    def __init__(self, model: LanguageModel, words: list[str]) -> None:
        if model.outside_query():
            raise InputError(f"{model.name}: a KenLM binary cannot be mixed; use its ARPA file")
        self._tables, self._levels, number_of = model.tables, _levels(model.tables), {w: i for i, w in enumerate(words)}
        self._merged_word = np.array([number_of[word.lower()] for word in model.words])
        self._own_word = np.full(len(words), -1)
        self._own_word[self._merged_word] = np.arange(len(model.words))
        self.places = self._merged_word  # of its n-grams of the last order, among the merged ones
        # After each merged n-gram of the last order, and after the same without its first word.
        self._state, self._shorter = np.array([EMPTY]), np.array([EMPTY])
        self._is_first = True

    def next_keys(self, words: int) -> np.ndarray:
        context, word = next(self._levels, (np.zeros(0, int), np.zeros(0, int)))
        return np.asarray(self.places[context] * words + self._merged_word[word])

    def step(self, context: np.ndarray, word: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each n-gram's probability. For each context: its back-off weight, and the lower order's unlisted share."""
        backoff = np.exp(np.where(self._state != self._shorter, self._tables.backoff[self._state], 0))
        probs, self._state = self._follow(self._state[context], word)
        lower, shorter = self._follow(self._shorter[context], word)
        self._shorter, self._is_first = np.full_like(shorter, EMPTY) if self._is_first else shorter, False
        return probs, backoff, np.maximum(1 - np.bincount(context, lower, len(backoff)), LEAST_REST)

    def _follow(self, states: np.ndarray, word: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own, log_probs = self._own_word[word], np.empty(len(word))
        follow_each(self._tables, states, np.where(own < 0, UNKNOWN, own), log_probs)
        return np.exp(log_probs) * (own >= 0), states


def _levels(tables: Tables) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """From the bigrams up: each n-gram's context, as a place in the order below, and its word."""
    states = np.flatnonzero(np.unpackbits(tables.is_state.view(np.uint8), bitorder="little"))
    parents = np.repeat(np.append(-1, states), np.diff(tables.first_arc))
    below, start = 0, int(tables.first_arc[1])
    while (stop := int(np.searchsorted(parents, start))) > start:
        yield parents[start:stop] - below, tables.word[start:stop]
        below, start = start, stop
