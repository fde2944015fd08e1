"""Linear interpolation of language models, word by word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deepspeech.errors import InputError, require_extra
from deepspeech.lm.model import LanguageModel
from deepspeech.lm.neural.model import NeuralModel, Sentence
from deepspeech.lm.perplexity import known

Member = NeuralModel | LanguageModel
ROUNDS = 200


@dataclass(frozen=True)
class Mixture:
    """It knows the words that any member knows. A member gives nothing to a word that it lacks."""

    members: list[Member]
    weights: list[float]

    def __contains__(self, word: str) -> bool:
        return any(word in member for member in self.members)

    def reader(self) -> "MixtureReader":
        return MixtureReader(self)

    def made_dynamic(self) -> "Mixture":
        """The same, with networks that learn from the text as they read it (dynamic evaluation)."""
        require_extra("train", "dynamic evaluation", "torch")
        from deepspeech.lm.neural.dynamic import DynamicModel

        members: list[Member] = [
            DynamicModel(x.shape, x.weights, x.words) if isinstance(x, NeuralModel) else x for x in self.members
        ]
        return Mixture(members, self.weights)

    @staticmethod
    def fit(members: list[Member], sentences: Sequence[Sentence]) -> "Mixture":
        """The weights under which held-out text is likeliest, by expectation-maximization."""
        weights = np.full(len(members), 1 / len(members))
        probs = np.exp(MixtureReader(Mixture(members, [])).advance_apart(sentences).astype(float))
        if not (probs := probs[:, probs.sum(0) > 0]).size:
            raise InputError("the models give the held-out text no probability")
        for _ in range(ROUNDS):
            weights *= (probs / (weights @ probs)).mean(1)
        return Mixture(members, weights.tolist())


class MixtureReader:
    def __init__(self, mixture: Mixture) -> None:
        self._mixture, self._readers = mixture, [member.reader() for member in mixture.members]

    def score_next(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        apart = self._masked([np.concatenate(reader.score_next(sentences)) for reader in self._readers], sentences)
        return np.split(self._mixed(apart), np.cumsum([len(sentence) + 1 for sentence in sentences])[:-1])

    def advance(self, sentences: Sequence[Sentence]) -> np.ndarray:
        return self._mixed(self.advance_apart(sentences))

    def advance_apart(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """[members, words]."""
        return self._masked([reader.advance(sentences) for reader in self._readers], sentences)

    def _masked(self, log_probs: list[np.ndarray], sentences: Sequence[Sentence]) -> np.ndarray:
        return np.where([known(member, sentences) for member in self._mixture.members], log_probs, -np.inf)

    def _mixed(self, log_probs: np.ndarray) -> np.ndarray:
        return np.asarray(np.logaddexp.reduce(log_probs + np.log(np.maximum(self._mixture.weights, 1e-30))[:, None]))
