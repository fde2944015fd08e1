"""Combining several networks, or one network's outputs for shifts of the audio (jitter), by the texts that they find.

CTC networks put their letters at different frames, so averaging frames would blur them. A text's likelihood sums over
all its alignments, and can be averaged whatever the members' frame rates and alphabets.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from deepspeech.acoustic import Acoustic
from deepspeech.audio import SAMPLE_RATE
from deepspeech.decode import BeamDecoder, WordSpan
from deepspeech.decode.align import align_labels, floored
from deepspeech.decode.likelihood import log_likelihood
from deepspeech.errors import InputError
from deepspeech.recognize.emissions import Emissions
from deepspeech.text.alphabet import Alphabet

SHIFT = SAMPLE_RATE // 75  # samples: 13 ms, a third of a network's step
PROPOSED = 4  # texts from each member

Text = tuple[str, ...]  # words


class Scored(NamedTuple):
    words: list[WordSpan]  # in the first member's frames
    score: float


class Ensemble:
    def __init__(self, members: Sequence[Acoustic], jitter: bool, decoder: BeamDecoder) -> None:
        """`decoder` is the first member's. The others search with its language model."""
        if len({member.settings.alphabet.has_words for member in members}) > 1:
            raise InputError("the models of an ensemble must all write spaces between words, or none of them")
        shifts, nbest = (0, -SHIFT, SHIFT) if jitter else (0,), max(decoder.nbest, PROPOSED)
        options: dict[str, Any] = {"beam": decoder.beam, "alpha": decoder.alpha, "beta": decoder.beta, "nbest": nbest}
        searches = [None, *(BeamDecoder(x.settings.alphabet, decoder.lm, **options) for x in members[1:])]
        self._others = [(*pair, shift) for pair in zip(members, searches, strict=True) for shift in shifts][1:]

    def decode(self, emissions: Emissions, decoder: BeamDecoder) -> list[Scored]:
        """Up to the decoder's `nbest` texts, best first. `emissions` are the first member's."""
        assert emissions.samples is not None
        padded, own = np.pad(emissions.samples, SHIFT), decoder.with_options(nbest=max(decoder.nbest, PROPOSED))
        outputs = [(own, emissions.log_probs)] + [
            (search or own, member(padded[SHIFT + shift :][: len(emissions.samples)]))
            for member, search, shift in self._others
        ]
        return combine(outputs, decoder.nbest)


def combine(outputs: Sequence[tuple[BeamDecoder, np.ndarray]], nbest: int) -> list[Scored]:
    """Pool the members' n-best lists, take the best text, and try on it each place where another differs.

    A text scores the mean of its members' log-likelihoods, plus the first decoder's language model and hot words.
    """
    decoder, first = outputs[0][0], floored(outputs[0][1], outputs[0][0].alphabet)
    alphabet = decoder.alphabet
    members = [(search.alphabet, np.exp(floored(x, search.alphabet), dtype=float)) for search, x in outputs]
    scores: dict[Text, float] = {}

    def score(text: Text) -> float:
        if text not in scores:
            acoustic = fmean(log_likelihood(probs, spelled(own, text), own.blank) for own, probs in members)
            scores[text] = acoustic + decoder.language_score(spelled(alphabet, text))
        return scores[text]

    found = (hypothesis.text for search, log_probs in outputs for hypothesis in search.decode(log_probs))
    pool = list(dict.fromkeys(tuple(alphabet.split(writable(alphabet, text))) for text in found))
    best = max(pool, key=score)  # in a tie, the first member's
    for rival in pool:
        for start, stop, words in _differences(best, rival):
            best = max(best, (*best[:start], *words, *best[stop:]), key=score)
    if not (ranked := sorted(filter(lambda text: scores[text] > -np.inf, scores), key=lambda x: -scores[x])[:nbest]):
        return [Scored(own.words, own.score) for own in decoder.decode(outputs[0][1])[:nbest]]  # they agree on nothing
    return [Scored(align_labels(first, spelled(alphabet, text), alphabet), scores[text]) for text in ranked]


def _differences(text: Text, rival: Text) -> Iterator[tuple[int, int, Text]]:
    """Each span of `text` that `rival` has other words for, last first so that changing one moves no other."""
    blocks = [(x.a, x.b, x.size) for x in Levenshtein.opcodes(text, rival).as_matching_blocks()]
    for (start, rival_start, size), (stop, rival_stop, _) in reversed(list(pairwise([(0, 0, 0), *blocks]))):
        start, words = start + size, rival[rival_start + size : rival_stop]
        if len(words) == stop - start > 1:
            yield from ((i, i + 1, (word,)) for i, word in enumerate(words, start))
        if words or start < stop:
            yield start, stop, words


def writable(alphabet: Alphabet, text: str) -> str:
    """In the alphabet's own case, and without the characters that it lacks."""
    if alphabet.characters.issuperset(text):
        return text
    return "".join(next((x for x in (c, c.lower(), c.upper()) if x in alphabet.characters), "") for c in text)


def spelled(alphabet: Alphabet, text: Text) -> list[int]:
    return alphabet.encode(writable(alphabet, alphabet.join(text)))
