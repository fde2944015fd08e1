"""A trained network with its words, and one reading of a text by it."""

import copy
import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from deepspeech.lm.neural.network import State, WordNetwork, detached
from deepspeech.lm.ngrams import END, SPECIAL_WORDS, UNKNOWN

Sentence = Sequence[str]
STEPS, DYNAMIC_STEPS = 1024, 32  # words read at once
DYNAMIC_RATE = 0.3


class NeuralModel:
    """`words` are the network's, then the rarer ones, which share the probability of <unk> equally."""

    def __init__(self, network: WordNetwork, words: list[str], dynamic: bool = False) -> None:
        self.network, self.words, self.dynamic = network.eval(), words, dynamic
        self._numbers = {word: number for number, word in enumerate(words)}
        self.end, self._unknown = (self._numbers[SPECIAL_WORDS[special]] for special in (END, UNKNOWN))

    def __contains__(self, word: object) -> bool:
        return word in self._numbers

    def numbered(self, words: Sequence[str]) -> Tensor:
        numbers = torch.tensor([self._numbers.get(word, self._unknown) for word in words], dtype=torch.int64)
        return numbers.masked_fill(numbers >= len(self.network.vectors), self._unknown).to(self.network.vectors.device)

    def shared_out(self, log_probs: Tensor, numbers: Tensor) -> np.ndarray:
        sharers = max(len(self.words) - len(self.network.vectors), 1)
        return (log_probs.detach() - math.log(sharers) * (numbers == self._unknown)).cpu().numpy()

    def reader(self) -> "NeuralReader":
        return NeuralReader(self)


class NeuralReader:
    """Carries the state from sentence to sentence. For a dynamic model, it also trains a copy on them."""

    def __init__(self, model: NeuralModel) -> None:
        self._model, self._network, self._dynamic = model, model.network, model.dynamic
        self._state: State = None

    @torch.no_grad()
    def score_next(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        """For each candidate for the next sentence, the log-probabilities of its words and its end, in one batch."""
        rows = [self._model.numbered([*sentence, SPECIAL_WORDS[END]]) for sentence in sentences]
        following = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=self._model.end)
        log_probs, _ = self._network(following.roll(1, 1), following, detached(self._state, len(rows)))
        return [row[: len(x)] for row, x in zip(self._model.shared_out(log_probs, following), rows, strict=True)]

    def advance(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Go on through these. Each word is scored before it is learned from."""
        following = self._model.numbered(list(chain.from_iterable([*x, SPECIAL_WORDS[END]] for x in sentences)))[None]
        if self._dynamic and self._network is self._model.network:
            self._network = copy.deepcopy(self._network).train()  # cuDNN has no backward pass in eval mode
            self._network.dropout = 0.0
        steps, parts = DYNAMIC_STEPS if self._dynamic else STEPS, []
        for words, targets in zip(following.roll(1, 1).split(steps, 1), following.split(steps, 1), strict=True):
            with torch.set_grad_enabled(self._dynamic):
                log_probs, state = self._network(words, targets, self._state)
                if self._dynamic:
                    self._learn(-log_probs.sum() / DYNAMIC_STEPS)
            self._state = detached(state)
            parts.append(self._model.shared_out(log_probs, targets)[0])
        return np.concatenate(parts)

    def _learn(self, loss: Tensor) -> None:
        parameters: list[Tensor] = list(self._network.parameters())
        grads = [grad.to_dense() for grad in torch.autograd.grad(loss, parameters)]
        with torch.no_grad():
            rate = DYNAMIC_RATE / max(nn.utils.get_total_norm(grads).item(), 1.0)
            torch._foreach_add_(parameters, grads, alpha=-rate)
