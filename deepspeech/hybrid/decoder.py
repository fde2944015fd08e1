"""From senones' posteriors to words, in the place of the CTC beam search."""

import math
from collections.abc import Iterable
from copy import copy
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from deepspeech.decode.beam import check_weights
from deepspeech.decode.lexicon import is_character_level
from deepspeech.decode.results import WordSpan
from deepspeech.errors import InputError
from deepspeech.hybrid import search
from deepspeech.hybrid.hmm import STATES
from deepspeech.hybrid.model import Hybrid
from deepspeech.hybrid.prefix_tree import prefix_tree
from deepspeech.jit import frozen
from deepspeech.lm import LanguageModel
from deepspeech.lm.formats import from_arrays
from deepspeech.lm.ngrams import SPECIAL_WORDS, Level, Ngrams, vocabulary
from deepspeech.text.alphabet import Alphabet

ALPHA, BETA, BEAM = 1.1, -0.5, 2000
MAX_BEAM = 20_000
ACOUSTIC_SCALE = 0.15  # the frames are far from independent; this also brings the best alpha near 1
PROSPECT_FRAMES = 32  # within which the next phone should be heard; a power of two
PROSPECT_WEIGHT = 12  # frames; a phone that is not heard in one is seldom heard in those beside it
TIMING_BEAM = 300.0  # for the times of the words that were found
ROOM = 8  # times the beam, for the tokens of a frame before they are pruned
QUERIES = 1 << 13


class Sentence(NamedTuple):
    words: list[WordSpan]
    score: float


class HybridDecoder:
    """Finds the words w that maximize ACOUSTIC_SCALE log p(x|w) + alpha log P_lm(w) + beta words(w), by the best path.

    It writes the words of `lm`, or with none, those of the dictionary. `beam` is the number of HMMs that stay active.
    One decoder can serve many threads.
    """

    nbest, hotwords = 1, ()

    def __init__(
        self,
        hybrid: Hybrid,
        alphabet: Alphabet,
        lm: LanguageModel | None,
        beam: int = BEAM,
        alpha: float = ALPHA,
        beta: float = BETA,
    ) -> None:
        if not 1 <= beam <= MAX_BEAM:
            raise InputError(f"a hybrid's beam must be from 1 to {MAX_BEAM:,}, not {beam}")
        if lm and lm.outside_query():
            raise InputError(f"{lm.name}: a hybrid cannot search a KenLM binary; give the ARPA file")
        if lm and alphabet.has_words and is_character_level(lm, alphabet):
            raise InputError(f"{lm.name}: a hybrid needs an n-gram model of words, not of characters")
        check_weights(alpha, beta)
        self.hybrid, self.lm, self.beam, self.alpha, self.beta = hybrid, lm, beam, alpha, beta
        self._compiled = cache(partial(_compile, hybrid, lm))  # when first used, since alignment needs none of it

    def with_weights(self, alpha: float, beta: float) -> "HybridDecoder":
        check_weights(alpha, beta)
        twin = copy(self)
        twin.alpha, twin.beta = alpha, beta
        return twin

    def with_options(self, hotwords: Iterable[str] = (), nbest: int | None = None) -> "HybridDecoder":
        if list(hotwords) or nbest not in (None, 1):
            raise InputError("a hybrid model takes no hot words, and gives no n-best list to show or rescore")
        return self

    def decode(self, log_probs: np.ndarray) -> list[Sentence]:
        """The best sentence for [frames, senones] log-posteriors."""
        likelihoods = self.hybrid.hmms.log_likelihoods(log_probs)
        words, score = self.best_words(likelihoods)
        for beam, partly in ((TIMING_BEAM, False), (math.inf, False), (math.inf, True)):
            if all(spans := self.hybrid.align(words, [likelihoods], beam, partly).words):
                break
        return [Sentence(list(filter(None, spans)), score)]

    def best_words(self, likelihoods: np.ndarray, threshold: float | None = None) -> tuple[list[str], float]:
        """`threshold` is how far under the best a path can fall. By default it widens with the beam."""
        names, tables = self._compiled()
        threshold = threshold or 5 + 1.5 * math.log(self.beam)
        space = search.Space(*tables, np.float32(self.alpha), np.float32(self.beta), self.beam, np.float32(threshold))
        scores, room = likelihoods * np.float32(ACOUSTIC_SCALE), ROOM * max(self.beam, 100)
        work = search.Work(
            status=np.zeros(1, search.STATUS),
            tokens=np.empty(room, search.TOKEN),
            slots=np.full(2 << (room - 1).bit_length(), search.NONE, np.int32),
            links=np.empty(len(scores) * room // ROOM, search.LINK),
            queries=np.zeros(QUERIES, search.QUERY),
            histogram=np.empty(search.BINS + 1, np.int64),
        )
        link, score = search.search(space, scores, self._prospects(scores), work)
        words = []
        while link != search.NONE:
            word, link = work.links[link].tolist()
            words.append(names[word])
        return words[::-1], score

    def _prospects(self, scores: np.ndarray) -> np.ndarray:
        """[frames, phones]: what a phone is likely to lose, if it comes soon. Pruning looks ahead by this."""
        best = np.maximum.reduceat(scores, self.hybrid.hmms.first_senones, axis=1)
        best[-1:, 0] = 0  # the end counts as a pause
        for shift in 1 << np.arange(PROSPECT_FRAMES.bit_length() - 1):
            best[:-shift] = np.maximum(best[:-shift], best[shift:])
        return np.ascontiguousarray(PROSPECT_WEIGHT * best)


def _compile(hybrid: Hybrid, lm: LanguageModel | None) -> tuple[list[str], tuple[Any, Any, np.ndarray, np.ndarray]]:
    """The words as they are written, and the tables that `search.Space` begins with."""
    lm = lm or _uniform(hybrid.dictionary)
    names, first = [word.lower() for word in lm.words], len(SPECIAL_WORDS)
    entries = [(phones, i) for i, word in enumerate(names[first:], first) for phones in hybrid.variants(word)]
    if not entries:
        raise InputError(f"{lm.name}: the model can pronounce none of its words")
    tying = hybrid.hmms.tying
    keys = tying.astype(np.int64) @ (1 << 16 * np.arange(STATES))
    _, examples, hmm_of = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    hmms = np.empty(len(examples), search.HMM)
    hmms["senone"] = tying.reshape(-1, STATES)[examples]
    hmms["phone"] = hybrid.hmms.phone_of[hmms["senone"][:, 0]]
    tree = prefix_tree(entries, lm.tables.logprob)
    return names, (tree, lm.tables, frozen(hmm_of.reshape(keys.shape), np.uint32), hmms)


def _uniform(words: Iterable[str]) -> LanguageModel:
    names = vocabulary(words)
    zeros = np.zeros(len(names), np.float32)
    return from_arrays(Ngrams(names, [Level(zeros, np.arange(len(names)), zeros - math.log10(len(names)), zeros)]))
