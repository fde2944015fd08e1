"""`vgg`: `compact`'s body behind a very deep convolutional front (Sercu et al., 2016)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.kernels.clip import clip_
from deepspeech.model.compact import MELS, Stacked, mel_features
from deepspeech.model.front_end import within
from deepspeech.model.units import CLIPPED, Unit

STAGES = {6: (2, 2, 2), 10: (2, 2, 3, 3)}  # convolutions before each pooling
TIME_POOLINGS = 2  # the later stages pool frequency alone
MOMENTUM, EPSILON = 0.05, 1e-5


class MaskedNorm(nn.Module):
    """Batch normalization whose statistics leave out the padding."""

    mean: Tensor
    variance: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(channels)), nn.Parameter(torch.zeros(channels))
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("variance", torch.ones(channels))

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:  # [batch, frames, mels, channels]
        mean, variance = self.mean, self.variance
        if self.training and self.weight.requires_grad:  # a frozen layer keeps its statistics too
            inside = within(frames, x.shape[1])[..., None].float()
            sums = torch.stack([x.mean(2).float(), x.square().mean(2).float()])
            mean, squares = (sums * inside).sum((1, 2)) / inside.sum().clamp_min(1)
            variance = (squares - mean.square()).clamp_min(0)
            for average, value in ((self.mean, mean), (self.variance, variance)):
                average.lerp_(torch.where(value.isfinite(), value.detach(), average), MOMENTUM)
        scale = self.weight * torch.rsqrt(variance + EPSILON)
        return x * scale.to(x.dtype) + (self.bias - mean * scale).to(x.dtype)


class Layer(nn.Module):
    def __init__(self, inputs: int, channels: int, scales: int = 1) -> None:
        super().__init__()
        # Stacking a window taken at each stride as channels is, over a whole clip, a sum of dilated convolutions.
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, channels, 3, padding=(2**i, 1), dilation=(2**i, 1), bias=False) for i in range(scales)
        )
        self.norm = MaskedNorm(channels)

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:  # [batch, frames, mels, channels]
        first, *others = (convolution(x.permute(0, 3, 1, 2)) for convolution in self.convolutions)
        return clip_(self.norm(sum(others, first).permute(0, 2, 3, 1), frames), lengths=frames)


class Vgg(Stacked):
    def __init__(
        self,
        labels: int,
        layers: int = 6,
        channels: int = 16,
        scales: int = 1,
        width: int = 256,
        depth: int = 6,
        units: int = 64,
        dropout: float = 0.0,
        unit: str = CLIPPED,
        group: int = 2,
    ) -> None:
        super().__init__()
        if layers not in STAGES or scales > 4:
            raise ValueError(f"layers must be 6 or 10 and scales at most 4, not {layers} and {scales}")
        self.stages, inputs, reach = nn.ModuleList(), 1, 2 ** (scales - 1) - 1
        for i, count in enumerate(STAGES[layers]):
            outputs = channels << min(i, TIME_POOLINGS)
            first = Layer(inputs, outputs, 1 if i else scales)
            self.stages.append(nn.ModuleList([first, *(Layer(outputs, outputs) for _ in range(count - 1))]))
            inputs, reach = outputs, reach + (count << min(i, TIME_POOLINGS))
        self.front_end, self.margin = mel_features(), self.steps(reach)
        self.stack(inputs * (MELS >> len(self.stages)), labels, width, depth, units, dropout, Unit(unit, group))

    def front(self, features: Tensor, frames: Tensor) -> Tensor:
        x = self.adapted(features)[..., None]
        for i, stage in enumerate(self.stages):
            for layer in stage.children():
                x = layer(x, frames)
            stride = 2 if i < TIME_POOLINGS else 1
            # No value is below zero, so zeros past a clip's end never win the pooling.
            x = F.pad(x, (0, 0, 0, 0, 0, stride - 1))
            x, frames = (
                F.max_pool2d(x.permute(0, 3, 1, 2), (stride, 2)).permute(0, 2, 3, 1),
                (frames + stride - 1) // stride,
            )
        return self.project(x.flatten(2))
