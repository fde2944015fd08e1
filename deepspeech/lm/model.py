"""The language model that decoders take."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property

import numpy as np

from deepspeech.lm.ngrams import END, LN10, UNKNOWN
from deepspeech.lm.tables import Tables, score_sentences

# (state, word) -> (natural-log probability, next state). State 0 is the empty context.
Query = Callable[[int, int], tuple[float, int]]


class LanguageModel:
    """A back-off n-gram model. One instance can serve many decoders and threads."""

    def __init__(self, words: list[str], tables: Tables, order: int, name: str = "the language model") -> None:
        self.words, self.tables, self.order, self.name = words, tables, order, name

    def outside_query(self) -> Query | None:
        """For a model whose `tables` hold only its unigrams: a new function that answers for all orders."""
        return None

    def score(self, sentence: str) -> float:
        """The log10 probability of the words of `sentence` and of its end, as `kenlm.Model.score` gives it."""
        return float(self.log_probs(sentence.split()).sum()) / LN10

    def log_probs(self, words: Sequence[str]) -> np.ndarray:
        """The natural-log probability of each word of a sentence, and of its end."""
        return self.advance([words])

    def advance(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        """`log_probs` of each, end to end."""
        numbers, number_of = [], self._numbers.get
        for sentence in sentences:
            numbers += [*(number_of(word, UNKNOWN) for word in sentence), END]
        return self._log_probs(np.array(numbers, np.int64), np.array([len(x) + 1 for x in sentences], np.int64))

    def _log_probs(self, words: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        log_probs = np.empty(len(words))
        score_sentences(self.tables, words, lengths, log_probs)
        return log_probs

    def in_any_case(self) -> "LanguageModel":
        """The same model, also knowing its words in lower case, as normalized text has them."""
        twin = copy(self)
        twin._numbers = {word.lower(): number for word, number in self._numbers.items()} | self._numbers
        return twin

    def reader(self) -> "LanguageModel":
        """As a neural model's. N-grams keep nothing between sentences, so the model is its own reader."""
        return self

    def score_next(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        return list(map(self.log_probs, sentences))

    def __contains__(self, word: object) -> bool:
        return word in self._numbers

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}
