"""`compact`: Deep Speech's parts, stacked with residual connections, for tens of hours of speech."""

import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.kernels.clip import clip_
from deepspeech.model.features import Features
from deepspeech.model.layers import Recurrence, recurrent_weights, zeroed
from deepspeech.model.network import Network

MELS = 80
CONVOLUTIONS = ((1, 16, 2), (16, 16, 1), (16, 32, 2))  # channels in and out, stride


class BiRNN(nn.Module):
    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.input = nn.Linear(width, 2 * width)
        self.recurrent = recurrent_weights(2 * width // units, units)
        self.output = zeroed(nn.Linear(2 * width, width))

    def forward(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        states = recurrence(self.input(x).unflatten(2, self.recurrent.shape[:2]), self.recurrent)
        return self.output(states.flatten(2))


class Dense(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.input = nn.Linear(width, hidden)
        self.output = zeroed(nn.Linear(hidden, width))

    def forward(self, x: Tensor) -> Tensor:
        return self.output(clip_(self.input(x)))


class Block(nn.Module):
    def __init__(self, width: int, units: int, dropout: float) -> None:
        super().__init__()
        self.rnn_norm, self.rnn = nn.LayerNorm(width), BiRNN(width, units)
        self.dense_norm, self.dense = nn.LayerNorm(width), Dense(width, 2 * width)
        self.dropout = dropout

    def forward(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        x = x + F.dropout(self.rnn(self.rnn_norm(x), recurrence), self.dropout, self.training)
        return x + F.dropout(self.dense(self.dense_norm(x)), self.dropout, self.training)


class Compact(Network):
    stride, outputs, margin = 4, 2, 2

    def __init__(self, labels: int, width: int = 256, depth: int = 6, units: int = 64, dropout: float = 0.0) -> None:
        super().__init__()
        if width % units:
            raise ValueError(f"width ({width}) must be a multiple of units ({units})")
        self.features = Features(window=400, fft=512, mels=MELS)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, channels, 3, stride, padding=1) for inputs, channels, stride in CONVOLUTIONS
        )
        self.project = nn.Linear(32 * MELS // self.stride, width)
        self.blocks = nn.ModuleList(Block(width, units, dropout) for _ in range(depth))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, self.outputs * labels)

    def front(self, features: Tensor, frames: Tensor) -> Tensor:
        x = features[..., None]  # [batch, frames, mels, channels]
        for convolution, (_, _, stride) in zip(self.convolutions, CONVOLUTIONS, strict=True):
            frames = (frames + stride - 1) // stride
            x = clip_(convolution(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1), lengths=frames)
        return self.project(x.flatten(2))

    def body(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        for block in self.blocks:
            x = block(x, recurrence)
        return self.head(self.norm(x)).unflatten(2, (self.outputs, -1)).flatten(1, 2)
