"""The log spectrogram that the networks with no pretrained encoder take."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from deepspeech.audio import SAMPLE_RATE
from deepspeech.kernels.spectrogram import spectrogram
from deepspeech.model.front_end import HOP, FrontEnd, Hooks, within

MEL_RANGE = (20.0, 7600.0)  # Hz
FLOOR = 1e-6  # of the clip's mean power
SCALE = 0.3  # brings log power to about unit variance


def triangles(edges: Tensor, fft: int) -> Tensor:
    """[fft bins, bands] filters with a peak of 1, each reaching from one of `edges`, in hertz, to the next but one."""
    hertz = torch.linspace(0, SAMPLE_RATE / 2, fft // 2 + 1)[:, None]
    rising = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - hertz) / (edges[2:] - edges[1:-1])
    return torch.minimum(rising, falling).clamp_min(0)


def _htk_edges(mels: int) -> Tensor:
    low, high = (2595 * math.log10(1 + hertz / 700) for hertz in MEL_RANGE)
    return 700 * (10 ** (torch.linspace(low, high, mels + 2) / 2595) - 1)


class Spectrogram(FrontEnd):
    """A power spectrogram, linear or through `filters`, at a mean power of 1. A subclass takes its logarithm."""

    window: Tensor
    filters: Tensor | None

    def __init__(self, window: int, fft: int, hertz: Tensor, filters: Tensor | None) -> None:
        super().__init__()
        self.fft, self.width = fft, len(hertz)
        self.register_buffer("window", torch.hann_window(window), persistent=False)
        self.register_buffer("filters", filters, persistent=False)
        self.register_buffer("hertz", hertz, persistent=False)

    def normalize(self, power: Tensor, inside: Tensor, hooks: Hooks) -> Tensor:
        """Features that are zero outside the clip. `inside` is [batch, frames, 1], and `power` can be overwritten."""
        raise NotImplementedError

    def extract(self, samples: Tensor, lengths: Tensor, hooks: Hooks) -> tuple[Tensor, Tensor]:
        with torch.autocast(samples.device.type, enabled=False):
            power, frames = hooks.power(self.power(samples), lengths // HOP)
            inside = within(frames, power.shape[1])[..., None].float()
            level = mean_over_frames(power, inside).mean(2, keepdim=True)
            return hooks.features(self.normalize(power / (level + 1e-12), inside, hooks)), frames

    def padded(self, samples: Tensor) -> Tensor:
        """Centre a window on each hop, and leave room for exactly len // HOP of them."""
        return F.pad(samples, (len(self.window) // 2, len(self.window) // 2 - HOP))

    def power(self, samples: Tensor) -> Tensor:  # [batch, samples], padded with zeros -> [batch, frames, bins]
        if torch.onnx.is_in_onnx_export():
            return self._power_by_convolution(self.padded(samples))
        return spectrogram(self.padded(samples), self.window, HOP, self.fft, self.filters)

    def _power_by_convolution(self, samples: Tensor) -> Tensor:
        """ONNX Runtime's STFT is slow. It folds this basis into a constant when it loads the graph."""
        turns = torch.arange(self.fft // 2 + 1)[:, None] * torch.arange(len(self.window)) % self.fft
        angles = turns.float() * (2 * math.pi / self.fft)
        basis = torch.cat([angles.cos(), angles.sin()]) * self.window
        squares = F.conv1d(samples[:, None], basis[:, None], stride=HOP).square()
        power = (squares[:, : len(angles)] + squares[:, len(angles) :]).transpose(1, 2)
        return power if self.filters is None else power @ self.filters


def mean_over_frames(x: Tensor, inside: Tensor) -> Tensor:  # -> [batch, 1, bins]
    return (inside / inside.sum(1, keepdim=True).clamp_min(1)).transpose(1, 2) @ x


class Features(Spectrogram):
    """Log power, linear or on `mels` bands of the HTK scale, free of the clip's level and of its mean spectrum."""

    def __init__(self, window: int, fft: int, mels: int | None = None) -> None:
        if mels:
            super().__init__(window, fft, _htk_edges(mels)[1:-1], triangles(_htk_edges(mels), fft))
        else:
            super().__init__(window, fft, torch.linspace(0, SAMPLE_RATE / 2, fft // 2 + 1), None)

    def normalize(self, power: Tensor, inside: Tensor, hooks: Hooks) -> Tensor:
        logs = power.add_(FLOOR).log_()
        return logs.sub_(hooks.cmvn(mean_over_frames(logs, inside)[:, 0])[:, None]).mul_(SCALE * inside)
