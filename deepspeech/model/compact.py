"""`compact`: Deep Speech's parts, stacked with residual connections, for tens of hours of speech."""

from torch import Tensor, nn

from deepspeech.kernels.clip import clip_
from deepspeech.model.features import Features
from deepspeech.model.layers import Recurrence, dropped, recurrent_weights, zeroed
from deepspeech.model.network import Network
from deepspeech.model.units import CLIPPED, Unit

MELS = 80
CONVOLUTIONS = ((1, 16, 2), (16, 16, 1), (16, 32, 2))  # channels in and out, stride


def mel_features() -> Features:
    return Features(window=400, fft=512, mels=MELS)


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
    def __init__(self, width: int, hidden: int, unit: Unit) -> None:
        super().__init__()
        self.input, self.unit = nn.Linear(width, unit.inputs(hidden)), unit
        self.output = zeroed(nn.Linear(hidden, width))

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.unit(self.input(x)))


class Block(nn.Module):
    def __init__(self, width: int, units: int, dropout: float, unit: Unit) -> None:
        super().__init__()
        self.rnn_norm, self.rnn = nn.LayerNorm(width), BiRNN(width, units)
        self.dense_norm, self.dense = nn.LayerNorm(width), Dense(width, 2 * width, unit)
        self.dropout = dropout

    def forward(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        rate = self.dropout if self.training else 0.0
        x = x + dropped(self.rnn(self.rnn_norm(x), recurrence), rate)
        return x + dropped(self.dense(self.dense_norm(x)), rate)


class Stacked(Network):
    """The residual blocks, for any front that makes 40 ms steps."""

    stride, outputs = 4, 2

    def stack(self, inputs: int, labels: int, width: int, depth: int, units: int, dropout: float, unit: Unit) -> None:
        if width % units:
            raise ValueError(f"width ({width}) must be a multiple of units ({units})")
        self.project = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(Block(width, units, dropout, unit) for _ in range(depth))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, self.outputs * labels)

    def body(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        for block in self.blocks:
            x = block(x, recurrence)
        return self.head(self.norm(x)).unflatten(2, (self.outputs, -1)).flatten(1, 2)


class Compact(Stacked):
    margin = 2

    def __init__(
        self,
        labels: int,
        width: int = 256,
        depth: int = 6,
        units: int = 64,
        dropout: float = 0.0,
        unit: str = CLIPPED,
        group: int = 2,
    ) -> None:
        super().__init__()
        self.front_end = mel_features()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, channels, 3, stride, padding=1) for inputs, channels, stride in CONVOLUTIONS
        )
        self.stack(32 * MELS // self.stride, labels, width, depth, units, dropout, Unit(unit, group))

    def front(self, features: Tensor, frames: Tensor) -> Tensor:
        x = self.adapted(features)[..., None]  # [batch, frames, mels, channels]
        for convolution, (_, _, stride) in zip(self.convolutions, CONVOLUTIONS, strict=True):
            frames = (frames + stride - 1) // stride
            x = clip_(convolution(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1), lengths=frames)
        return self.project(x.flatten(2))
