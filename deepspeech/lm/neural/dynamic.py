"""Dynamic evaluation: a copy of the network learns from the text as it reads."""

import numpy as np
import torch
from torch import Tensor, nn

from deepspeech.lm.neural.model import NeuralModel, NeuralReader
from deepspeech.lm.neural.network import WordNetwork

RATE = 0.3


class DynamicModel(NeuralModel):
    def reader(self) -> "DynamicReader":
        return DynamicReader(self)


class DynamicReader(NeuralReader):
    """Each word is scored before it is learned from."""

    steps = 32

    def __init__(self, model: NeuralModel) -> None:
        with torch.device("meta"):
            self._network = WordNetwork(model.shape)
        self._network.load_state_dict({name: torch.tensor(x) for name, x in model.weights.items()}, assign=True)
        super().__init__(NeuralModel(model.shape, self._network.arrays(), model.words))

    def _read(self, words: np.ndarray, following: np.ndarray) -> np.ndarray:
        output, cell = torch.from_numpy(self._state).permute(2, 1, 0, 3).contiguous()
        scores, state = super()._read(words, following), (output, cell) if self._model.shape.cell == "lstm" else output
        parameters: list[Tensor] = list(self._network.parameters())
        with torch.enable_grad():
            log_probs, _ = self._network(torch.tensor(words)[None], torch.tensor(following)[None], state)
            grads = [grad.to_dense() for grad in torch.autograd.grad(-log_probs.sum() / self.steps, parameters)]
        with torch.no_grad():
            torch._foreach_add_(parameters, grads, alpha=-RATE / max(nn.utils.get_total_norm(grads).item(), 1.0))
        return scores
