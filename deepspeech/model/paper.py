"""`paper`: Deep Speech as published (Hannun et al., 2014)."""

import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.kernels.clip import clip_
from deepspeech.model.features import Features
from deepspeech.model.layers import Recurrence, recurrent_weights
from deepspeech.model.network import Network


class Paper(Network):
    stride, outputs = 2, 1

    def __init__(self, labels: int, width: int = 2048, context: int = 9, dropout: float = 0.05) -> None:
        super().__init__()
        self.context, self.margin, self.dropout = context, self.steps(context), dropout
        self.features = Features(window=320, fft=320)
        self.first = nn.Linear((2 * context + 1) * self.features.bins, width)
        self.second, self.third, self.fourth, self.fifth = (nn.Linear(width, width) for _ in range(4))
        self.recurrent = recurrent_weights(2, width)
        self.head = nn.Linear(width, labels)
        for layer in (self.first, self.second, self.third):  # nothing else holds the activations' scale
            nn.init.kaiming_normal_(layer.weight)

    def _dense(self, layer: nn.Linear, x: Tensor) -> Tensor:
        return clip_(layer(x), self.dropout * self.training)

    def front(self, features: Tensor, frames: Tensor) -> Tensor:
        padded = F.pad(features, (0, 0, self.context, self.context))
        windows = padded.unfold(1, 2 * self.context + 1, self.stride).transpose(2, 3)
        return self._dense(self.first, windows.flatten(2))

    def body(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        x = self.fourth(self._dense(self.third, self._dense(self.second, x)))
        ahead, behind = recurrence(x[:, :, None].expand(-1, -1, 2, -1), self.recurrent).unbind(2)
        return self.head(self._dense(self.fifth, ahead + behind))
