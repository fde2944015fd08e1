"""`paper`: Deep Speech as published (Hannun et al., 2014)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.model.features import Features
from deepspeech.model.front_end import within
from deepspeech.model.layers import Recurrence, both_ways, recurrent_weights
from deepspeech.model.network import Network
from deepspeech.model.units import CLIPPED, Unit

PACK_BELOW = 0.93  # of the steps: a fuller batch is not packed, since packing has copies of its own


class Paper(Network):
    stride, outputs = 2, 1

    def __init__(
        self,
        labels: int,
        width: int = 2048,
        context: int = 9,
        dropout: float = 0.05,
        unit: str = CLIPPED,
        group: int = 2,
    ) -> None:
        super().__init__()
        self.context, self.margin, self.dropout = context, self.steps(context), dropout
        self.front_end, self.unit = Features(window=320, fft=320), Unit(unit, group)
        self.first = nn.Linear((2 * context + 1) * self.front_end.width, self.unit.inputs(width))
        self.second, self.third, self.fourth, self.fifth = (
            nn.Linear(width, self.unit.inputs(width) if is_dense else width) for is_dense in (True, True, False, True)
        )
        self.recurrent = recurrent_weights(2, width)
        self.head = nn.Linear(width, labels)
        for layer in (self.first, self.second, self.third):  # nothing else holds the activations' scale
            nn.init.kaiming_normal_(layer.weight)

    def _dense(self, layer: nn.Linear, x: Tensor) -> Tensor:
        return self.unit(layer(x), self.dropout * self.training)

    def _windows(self, features: Tensor) -> Tensor:
        """[batch, steps, frames of context * bins], as a view."""
        features = self.adapted(features)
        if torch.is_autocast_enabled(device := features.device.type):  # before the windows multiply the data
            features = features.to(torch.get_autocast_dtype(device))
        bins, padded = features.shape[2], F.pad(features, (0, 0, self.context, self.context))
        if torch.onnx.is_in_onnx_export():  # the exporter lists the index of every element, so gather whole frames
            return padded.unfold(1, 2 * self.context + 1, self.stride).transpose(2, 3).flatten(2)
        return padded.flatten(1).unfold(1, (2 * self.context + 1) * bins, self.stride * bins)

    def _below(self, x: Tensor) -> Tensor:
        return self.fourth(self._dense(self.third, self._dense(self.second, x)))

    def _across(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        return recurrence(x[:, :, None].expand(-1, -1, 2, -1), self.recurrent).sum(2, dtype=x.dtype)

    def _above(self, x: Tensor) -> Tensor:
        return self.head(self._dense(self.fifth, x))

    def front(self, features: Tensor, frames: Tensor) -> Tensor:
        return self._dense(self.first, self._windows(features).contiguous())

    def body(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        return self._above(self._across(self._below(x), recurrence))

    def forward(self, features: Tensor, frames: Tensor) -> Tensor:
        """On a CPU, the dense layers skip the padding. A GPU needs shapes that do not depend on the lengths."""
        steps, shape = self.steps(frames), torch.Size([len(features), self.steps(features.shape[1])])
        if not features.is_cpu or not 0 < steps.sum() < PACK_BELOW * shape.numel():
            return super().forward(features, frames)
        windows, rows = self._windows(features), within(steps, shape[1]).flatten().nonzero()[:, 0]

        def unpacked(x: Tensor) -> Tensor:
            return x.new_zeros(shape.numel(), x.shape[2]).index_copy_(0, rows, x.squeeze(0)).unflatten(0, shape)

        packed = self._below(
            self._dense(self.first, torch.cat([row[:n] for row, n in zip(windows, steps, strict=True)])[None])
        )
        states = self._across(unpacked(packed), both_ways(steps))
        return unpacked(self._above(states.flatten(0, 1).index_select(0, rows)[None]))
