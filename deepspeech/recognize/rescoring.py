"""Re-ranking each segment's n-best list with a neural language model."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from deepspeech.lm import LanguageModel
from deepspeech.lm.neural.folder import read_mixture
from deepspeech.lm.neural.mixture import Mixture
from deepspeech.lm.perplexity import known
from deepspeech.recognize.transcript import Alternative, Segment


class Rescorer:
    """The search's language model score is swapped for the mixture's, for each word that both know."""

    def __init__(self, folder: Path, searched: LanguageModel, alpha: float, dynamic: bool) -> None:
        searched = searched.in_any_case()
        self._searched, self._alpha, self._dynamic = searched, alpha, dynamic
        self._mixture = mixture = read_mixture(folder)
        if not any(isinstance(member, LanguageModel) for member in mixture.members):
            self._mixture = Mixture([*mixture.members, searched], [*(weight / 2 for weight in mixture.weights), 0.5])

    def begin(self) -> Callable[[Segment], Segment]:
        """A function for one recording's segments, in order. It reads on from each choice."""
        reader = self._mixture.reader(self._dynamic)

        def choose(segment: Segment) -> Segment:
            if not segment.words or not segment.alternatives:
                return segment
            sentences = [[word.text for word in entry.segment.words] for entry in segment.alternatives]
            ranked = []
            for entry, words, new in zip(segment.alternatives, sentences, reader.consider(sentences), strict=True):
                shared = known(self._searched, [words]) & np.isfinite(new)
                change = (new[shared] - self._searched.log_probs(words)[shared]).sum()
                ranked.append(Alternative(entry.segment, entry.score + self._alpha * float(change)))
            ranked.sort(key=lambda entry: -entry.score)
            reader.read([[word.text for word in ranked[0].segment.words]])
            return replace(ranked[0].segment, alternatives=tuple(ranked))

        return choose
