"""The network: dense layers of rectified units over a window of frames, with an output for each senone."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.model.features import Features
from deepspeech.model.layers import Recurrence
from deepspeech.model.network import Network

MELS = 40
WINDOW_STEP = 2  # frames; they overlap, so the ones between add little


class Dnn(Network):
    stride = outputs = 1

    def __init__(self, senones: int, width: int, depth: int, context: int, dropout: float) -> None:
        super().__init__()
        self.front_end, self.margin, self.dropout = Features(window=400, fft=512, mels=MELS), context, dropout
        offsets = range(context % WINDOW_STEP, 2 * context + 1, WINDOW_STEP)
        self.offsets = list(offsets)  # into frames that are padded by the margin
        self.layers = nn.ModuleList(nn.Linear(width if i else len(offsets) * MELS, width) for i in range(depth))
        for layer in self.layers:
            nn.init.kaiming_normal_(layer.weight)
        self.head = nn.Linear(width, senones)

    @torch.no_grad()
    def grow(self) -> None:
        """Add a hidden layer under the output. It starts by passing its input on."""
        width = self.head.in_features
        self.layers.append(layer := nn.Linear(width, width, device=self.head.weight.device))
        nn.init.eye_(layer.weight)
        layer.bias.zero_()

    def front(self, states: Tensor, lengths: Tensor | None = None) -> Tensor:
        """Each frame's window."""
        padded = F.pad(states, (0, 0, self.margin, self.margin))
        return torch.cat([padded[:, offset : offset + states.shape[1]] for offset in self.offsets], 2)

    def body(self, x: Tensor, recurrence: Recurrence | None = None) -> Tensor:
        return self.head(self._hidden(x))

    def forward(self, windows: Tensor, lengths: Tensor) -> Tensor:
        """Training takes frames from all over the data, so they come with their windows."""
        return self.body(windows)

    @torch.no_grad()
    def logits_of(self, features: np.ndarray, senones: np.ndarray) -> np.ndarray:
        """[frames, senones] for one utterance. The softmax would shift each frame's alike, which changes no path."""
        states, rows = (torch.from_numpy(x).to(self.head.weight.device) for x in (features, senones))
        hidden = self._hidden(self.front(states[None])[0])
        return F.linear(hidden, self.head.weight[rows], self.head.bias[rows]).cpu().numpy()

    def _hidden(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = F.dropout(layer(x).relu_(), self.dropout, self.training)
        return x
