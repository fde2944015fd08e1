"""The network: dense layers of rectified units over a window of frames, with an output for each senone."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.model.features import FLOOR, SCALE, Features, mean_over_frames
from deepspeech.model.front_end import Hooks
from deepspeech.model.layers import Recurrence
from deepspeech.model.network import Network

MELS = 40
WINDOW_STEP = 2  # frames; they overlap, so the ones between add little
HALF_WEIGHT = 0.02  # of the clip's mean power: a frame this loud counts half in the mean spectrum


class SpeechFeatures(Features):
    """The mean spectrum is that of the loud frames, so that the share of pauses in a clip does not move it."""

    def normalize(self, power: Tensor, inside: Tensor, hooks: Hooks) -> Tensor:
        loudness, logs = power.mean(2, keepdim=True), power.add(FLOOR).log_()
        mean = mean_over_frames(logs, inside * loudness / (loudness + HALF_WEIGHT))
        return logs.sub_(mean).mul_(SCALE * inside)


class Dnn(Network):
    stride = outputs = 1
    offsets: Tensor  # of a window's frames from its centre

    def __init__(self, senones: int, width: int, depth: int, context: int, dropout: float) -> None:
        super().__init__()
        self.front_end, self.margin, self.dropout = SpeechFeatures(400, 512, MELS), context, dropout
        offsets = torch.arange(context % WINDOW_STEP - context, context + 1, WINDOW_STEP)
        self.register_buffer("offsets", offsets, persistent=False)
        layers = [nn.Linear(width if i else len(offsets) * MELS, width) for i in range(depth)]
        for layer in layers:
            nn.init.kaiming_normal_(layer.weight)
        self.layers, self.head = nn.ModuleList(layers), nn.Linear(width, senones)

    @torch.no_grad()
    def grow(self) -> None:
        """Add a hidden layer under the output. It starts by passing its input on."""
        width = self.head.in_features
        self.layers.append(layer := nn.Linear(width, width, device=self.head.weight.device))
        nn.init.eye_(layer.weight)
        layer.bias.zero_()

    def front(self, states: Tensor, lengths: Tensor | None = None) -> Tensor:
        """Each frame's window, for clips that are not padded. Their first and last frames repeat."""
        frames = torch.arange(states.shape[1], device=states.device)[:, None] + self.offsets
        return states[:, frames.clamp(0, states.shape[1] - 1)].flatten(2)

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
