"""The beam search decoder that users call."""

import math
from collections.abc import Iterable, Sequence
from copy import copy
from itertools import chain
from typing import Any

import numpy as np

from deepspeech.decode import search
from deepspeech.decode.callback import Callback
from deepspeech.decode.hotwords import as_phrases, build_hotwords
from deepspeech.decode.lexicon import build_lexicon, is_character_level
from deepspeech.decode.prefix import ANSWER, PREFIX, Scorer
from deepspeech.decode.results import STEP, Hypothesis
from deepspeech.decode.scores import as_log_probs
from deepspeech.errors import InputError
from deepspeech.files import PathLike
from deepspeech.jit import frozen
from deepspeech.lm import LanguageModel, load
from deepspeech.lm.formats import from_arrays
from deepspeech.lm.ngrams import SPECIAL_WORDS, UNKNOWN, Level, Ngrams
from deepspeech.parallel import available_cores, ordered_map
from deepspeech.text.alphabet import Alphabet

ALPHA, BETA, BEAM = 0.8, 0.0, 64
PIECE_ALPHA = 0.2  # a network that writes word pieces knows much of the language itself
HOTWORD_BOOST = 1.0  # a letter
UNKNOWN_WORD_RANGE, UNKNOWN_LETTER = (-10.0, -3.0), -2.5  # natural-log probabilities
SURE_BLANK = 7.0  # nothing is written where the blank leads by this, so no boost can put a word in silence
MAX_WIDTH = 100_000  # beam times nbest
MAX_WEIGHT = 100.0


class BeamDecoder:
    """Finds the text c that maximizes log P(c|x) + alpha log P_lm(c) + beta words(c).

    `labels` has "" for the blank and " " between words, or word pieces that open a word with "▁".
    `lm` is a file, a loaded model or None. Without `unknown_words`, only its words are written.
    Pruning has four limits: `beam` prefixes, `max_labels` labels a frame, and, in natural logarithms
    under the best, `beam_threshold` for prefixes and `label_threshold` for labels. The thresholds
    widen with the beam unless they are given. A `slack` under 1 also sums the paths that are too weak
    for the beam alone, down to that share. One decoder can serve many threads.
    """

    def __init__(
        self,
        labels: Sequence[str],
        lm: PathLike | LanguageModel | None = None,
        *,
        beam: int = BEAM,
        alpha: float | None = None,
        beta: float = BETA,
        nbest: int = 1,
        hotwords: Iterable[str] = (),
        hotword_boost: float = HOTWORD_BOOST,
        beam_threshold: float | None = None,
        label_threshold: float | None = None,
        max_labels: int = 40,
        unknown_words: bool = True,
        slack: float = 1.0,
    ) -> None:
        self.labels, self.alphabet = list(labels), Alphabet.of(labels)
        self.lm = lm if lm is None or isinstance(lm, LanguageModel) else load(lm)
        self.beam, self.nbest, self._boost = beam, nbest, hotword_boost
        self.hotwords = as_phrases(hotwords)
        self._pruning = (beam, max_labels, beam_threshold, label_threshold)
        if not 0 <= slack <= 1:
            raise InputError(f"slack must be from 0 to 1, not {slack}")
        self._slack = float(slack)
        model, letters = self.lm or _no_lm(), self.alphabet.letters
        space = search.NONE if letters.space is None else letters.space
        spellings = [[label] for label in range(len(letters))]
        if self.alphabet.has_pieces:
            spellings = list(map(letters.encode, self.alphabet.spellings))
        self._scorer = Scorer(
            model.tables,
            build_lexicon(model, letters),
            build_hotwords(self.hotwords, letters, hotword_boost),
            alpha=0.0,
            beta=0.0,
            unknown_word=unknown_word(self.lm) if self.lm else 0.0,
            unknown_letter=UNKNOWN_LETTER if self.lm else 0.0,
            unknown_words=unknown_words or self.lm is None,
            letters=frozen([*chain.from_iterable(spellings), max(space, 0)], np.uint32),
            letter_starts=frozen(np.cumsum([0, *map(len, spellings), 1]), np.uint32),
            longest=max(map(len, spellings)),
            space=space,
            gap=search.NONE if self.alphabet.space is None else self.alphabet.space,
            by_character=is_character_level(model, letters),
            callback=0,
            answers=np.zeros(0, ANSWER),
        )
        self._set_weights((PIECE_ALPHA if self.alphabet.has_pieces else ALPHA) if alpha is None else alpha, beta)

    def with_weights(self, alpha: float, beta: float) -> "BeamDecoder":
        """The same decoder with other weights, at no cost in loading."""
        twin = copy(self)
        twin._set_weights(alpha, beta)
        return twin

    def with_options(self, hotwords: Iterable[str] = (), nbest: int | None = None) -> "BeamDecoder":
        """The same decoder with more hot words or another `nbest`, at no cost in loading."""
        twin = copy(self)
        twin.nbest, twin.hotwords = self.nbest if nbest is None else nbest, [*self.hotwords, *as_phrases(hotwords)]
        twin._scorer = self._scorer._replace(hotwords=build_hotwords(twin.hotwords, self.alphabet.letters, self._boost))
        return twin.with_weights(self.alpha, self.beta)

    def _set_weights(self, alpha: float, beta: float) -> None:
        check_weights(alpha, beta)
        self.alpha, self.beta = float(alpha), float(beta)
        self._scorer = self._scorer._replace(alpha=self.alpha, beta=self.beta)
        beam, max_labels, beam_threshold, label_threshold = self._pruning
        if beam * self.nbest == 1 and not (self.lm or self.hotwords) and label_threshold is None:
            label_threshold = 1e-6  # only each frame's best label: this is greedy decoding
        limits = _limits(self.alphabet.blank, beam, self.nbest, max_labels, beam_threshold, label_threshold)
        self._limits = limits._replace(
            slack=self._slack, split_unknown=limits.floor > 0 and self.lm is not None and alpha > 0
        )

    def decode(self, log_probs: Any) -> list[Hypothesis]:
        """Up to `nbest` hypotheses for [frames, labels] log-probabilities or logits, best first."""
        stream = self.stream()
        stream.feed(log_probs)
        return stream.hypotheses()

    def language_score(self, spelling: Sequence[int]) -> float:
        """What the language model, beta and the hot words add to a text's acoustic score."""
        path = np.full(2 * len(spelling), self.alphabet.blank)
        path[::2] = spelling
        certain = np.full((len(path), len(self.alphabet)), -np.inf, np.float32)
        certain[np.arange(len(path)), path] = 0
        return self.decode(certain)[0].score

    def decode_batch(self, batch: Iterable[Any], threads: int | None = None) -> list[list[Hypothesis]]:
        """`decode` each item, on `threads` threads or else on all cores."""
        return list(ordered_map(self.decode, batch, threads or available_cores()))

    def stream(self) -> "BeamStream":
        return BeamStream(self)


class BeamStream:
    """A search in progress. Feeding it chunks gives the result of feeding it the whole."""

    def __init__(self, decoder: BeamDecoder) -> None:
        self._decoder, self._limits = decoder, decoder._limits
        query = decoder.lm.outside_query() if decoder.lm else None
        self._callback = Callback(query) if query else None
        width, labels = self._limits.width, min(self._limits.max_labels, len(decoder.alphabet))
        self._scorer = decoder._scorer._replace(
            callback=self._callback.address if self._callback else 0,
            answers=np.zeros(min(32 << width.bit_length(), 1 << 18), ANSWER),
        )
        pool = width * (labels + 1) + 1
        self._work = search.Work(
            status=np.zeros(1, search.STATUS),
            beam=np.zeros(width, PREFIX),
            pool=np.empty(pool, PREFIX),
            heads=np.full(4 << width.bit_length(), search.NONE, np.int32),
            links=np.empty(pool, np.int32),
            heap=np.empty(width),
            tried=np.empty(labels + 1, np.uint32),
            probs=np.zeros(len(decoder.alphabet)),
            backpointers=np.empty(4096 + width, STEP),
        )
        self._frames = 0
        self._started = False

    def feed(self, log_probs: Any) -> None:
        scores = as_log_probs(log_probs, len(self._decoder.alphabet))
        self._started = True
        while True:
            done = search.advance(scores, self._scorer, self._limits, self._work)
            self._frames += done
            if done == len(scores):
                break
            scores = scores[done:]
            if scores[0].max() == -np.inf:
                raise InputError(f"scores give every label a probability of zero in frame {self._frames}")
            backpointers = np.empty(2 * len(self._work.backpointers), STEP)
            backpointers[: len(self._work.backpointers)] = self._work.backpointers
            self._work = self._work._replace(backpointers=backpointers)

    def hypotheses(self) -> list[Hypothesis]:
        """The best texts if the audio ended here. Feeding can go on afterwards."""
        if not self._started:
            self.feed([])
        results = np.empty((self._limits.width, 4))
        results = results[: search.conclude(self._scorer, self._work, results)]
        if self._callback:
            self._callback.reraise()
        labels, path, found = self._decoder.alphabet, np.empty(self._frames, STEP), []
        for score, acoustic, lm, step in sorted(results.tolist(), reverse=True)[: self._decoder.nbest]:
            steps = path[search.trace(self._work.backpointers, int(step), path) :].copy()
            text = "".join([labels.spellings[label] for label in steps["label"].tolist()])
            text = " ".join(text.split()) if labels.has_pieces else text
            found.append(Hypothesis(text, score, acoustic, lm, steps, labels))
        return found


def check_weights(alpha: float, beta: float) -> None:
    if not (0 <= alpha <= MAX_WEIGHT and abs(beta) <= MAX_WEIGHT):
        raise InputError(f"alpha must be from 0 to {MAX_WEIGHT:g} and beta within that of 0, not {alpha} and {beta}")


def unknown_word(lm: LanguageModel) -> float:
    """What a word outside the model costs, before its letters. A model of little text must expect many.

    Kneser-Ney spreads its spare mass evenly over the words, so <unk> times their number is that mass.
    About its cube fits the best costs found for models of 2,000 to 120,000 words.
    """
    spare = float(lm.tables.logprob[UNKNOWN]) + math.log(len(lm.words))
    return min(max(UNKNOWN_WORD_RANGE[0], 3.2 * spare), UNKNOWN_WORD_RANGE[1])


def _limits(
    blank: int, beam: int, nbest: int, max_labels: int, beam_threshold: float | None, label_threshold: float | None
) -> search.Limits:
    for name, value in (("beam", beam), ("nbest", nbest), ("max_labels", max_labels)):
        if value < 1:
            raise InputError(f"{name} must be 1 or more, not {value}")
    if beam * nbest > MAX_WIDTH:
        raise InputError(f"beam times nbest must be at most {MAX_WIDTH:,}")
    if beam_threshold is None:
        beam_threshold = 5 + 1.25 * math.log(beam * nbest)
    blank_threshold = label_threshold
    if label_threshold is None or blank_threshold is None:
        label_threshold, blank_threshold = beam_threshold, min(beam_threshold, SURE_BLANK)
    if not (beam_threshold > 0 and label_threshold > 0):
        raise InputError("beam_threshold and label_threshold must be above 0")
    return search.Limits(
        blank=blank,
        width=int(beam * nbest),
        rivals=int(nbest),
        max_labels=int(max_labels),
        floor=math.exp(-beam_threshold),
        label_threshold=float(label_threshold),
        blank_threshold=float(blank_threshold),
        slack=1.0,
        split_unknown=False,
    )


def _no_lm() -> LanguageModel:
    """A model with no words and no opinion, so that one search serves with and without a language model."""
    zeros = np.zeros(len(SPECIAL_WORDS), np.float32)
    return from_arrays(Ngrams(list(SPECIAL_WORDS), [Level(zeros, np.arange(len(zeros)), zeros, zeros)]))
