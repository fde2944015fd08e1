"""Re-ranking each segment's n-best list with a neural language model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from deepspeech.decode import BeamDecoder
from deepspeech.decode.lexicon import is_character_level
from deepspeech.errors import InputError
from deepspeech.lm import LanguageModel
from deepspeech.lm.neural.folder import read_mixture
from deepspeech.lm.neural.mixture import Mixture
from deepspeech.lm.perplexity import known
from deepspeech.transcript import Alternative, Segment
from deepspeech.transcript.stages import Rewrite


class Rescorer:
    """The search's language model score is swapped for the mixture's, for each word that both know."""

    def __init__(self, folder: Path, decoder: BeamDecoder, dynamic: bool) -> None:
        if decoder.lm is None:
            raise InputError("rescoring re-ranks what the search finds with an n-gram model, and none is in use")
        if decoder.nbest == 1:
            raise InputError("rescoring needs an nbest of 2 or more")
        if decoder.alphabet.has_words and is_character_level(decoder.lm, decoder.alphabet):
            raise InputError(f"{decoder.lm.name}: rescoring needs an n-gram model of words, not of characters")
        searched, mixture = decoder.lm.in_any_case(), read_mixture(folder)
        self._searched, self._alpha = searched, decoder.alpha
        self._mixture = mixture = mixture.made_dynamic() if dynamic else mixture
        if not any(isinstance(member, LanguageModel) for member in mixture.members):
            self._mixture = Mixture([*mixture.members, searched], [*(weight / 2 for weight in mixture.weights), 0.5])

    def begin(self) -> Rewrite:
        """A function for one recording's segments, in order. It reads on from each choice."""
        reader = self._mixture.reader()

        def choose(segment: Segment, following: Segment | None = None) -> Segment:
            if not segment.words or not segment.alternatives:
                return segment
            sentences = [[word.text for word in entry.segment.words] for entry in segment.alternatives]
            ranked = []
            for entry, words, new in zip(segment.alternatives, sentences, reader.score_next(sentences), strict=True):
                shared = known(self._searched, [words]) & np.isfinite(new)
                change = (new[shared] - self._searched.log_probs(words)[shared]).sum()
                ranked.append(Alternative(entry.segment, entry.score + self._alpha * float(change)))
            ranked.sort(key=lambda entry: -entry.score)
            reader.advance([[word.text for word in ranked[0].segment.words]])
            return replace(ranked[0].segment, alternatives=tuple(ranked))

        return choose
