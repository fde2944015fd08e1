"""From samples to the network's input, in two stages so that augmentation can act between them."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.audio import SAMPLE_RATE
from deepspeech.kernels.spectrogram import spectrogram

HOP = SAMPLE_RATE // 100  # samples: 10 ms
MEL_RANGE = (20.0, 7600.0)  # Hz
FLOOR = 1e-6  # of the clip's mean power
SCALE = 0.3  # brings log power to about unit variance


def within(lengths: Tensor, size: int) -> Tensor:
    """[batch, size]: whether each position is inside its clip."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def _mel_filters(fft: int, mels: int) -> tuple[Tensor, Tensor]:
    """[fft bins, mels] triangles on the HTK scale, each with a peak of 1, and their centres in hertz."""
    low, high = (2595 * math.log10(1 + hertz / 700) for hertz in MEL_RANGE)
    edges = 700 * (10 ** (torch.linspace(low, high, mels + 2) / 2595) - 1)
    hertz = torch.linspace(0, SAMPLE_RATE / 2, fft // 2 + 1)[:, None]
    rising = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - hertz) / (edges[2:] - edges[1:-1])
    return torch.minimum(rising, falling).clamp_min(0), edges[1:-1]


class Features(nn.Module):
    """A log power spectrogram, linear or on `mels` bands, free of the clip's level and of its mean spectrum."""

    window: Tensor
    filters: Tensor | None
    hertz: Tensor  # [bins]

    def __init__(self, window: int, fft: int, mels: int | None = None) -> None:
        super().__init__()
        self.fft = fft
        filters, hertz = _mel_filters(fft, mels) if mels else (None, torch.linspace(0, SAMPLE_RATE / 2, fft // 2 + 1))
        self.bins = len(hertz)
        self.register_buffer("window", torch.hann_window(window), persistent=False)
        self.register_buffer("filters", filters, persistent=False)
        self.register_buffer("hertz", hertz, persistent=False)

    def power(self, samples: Tensor) -> Tensor:  # [batch, samples], padded with zeros -> [batch, frames, bins]
        # Centre a window on each hop, and leave room for exactly len // HOP of them.
        padded = F.pad(samples, (len(self.window) // 2, len(self.window) // 2 - HOP))
        if torch.onnx.is_in_onnx_export():
            return self._power_by_convolution(padded)
        with torch.autocast(samples.device.type, enabled=False):
            return spectrogram(padded, self.window, HOP, self.fft, self.filters)

    def _power_by_convolution(self, samples: Tensor) -> Tensor:
        """ONNX Runtime's STFT is slow. It folds this basis into a constant when it loads the graph."""
        turns = torch.arange(self.fft // 2 + 1)[:, None] * torch.arange(len(self.window)) % self.fft
        angles = turns.float() * (2 * math.pi / self.fft)
        basis = torch.cat([angles.cos(), angles.sin()]) * self.window
        squares = F.conv1d(samples[:, None], basis[:, None], stride=HOP).square()
        power = (squares[:, : len(angles)] + squares[:, len(angles) :]).transpose(1, 2)
        return power if self.filters is None else power @ self.filters

    def normalize(self, power: Tensor, frames: Tensor, centre: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The features, zero past each clip's `frames`, and each clip's mean log spectrum, [batch, bins].

        Where `centre` is given and not NaN, it is subtracted instead of the clip's mean: a speaker's mean, say.
        """
        inside = within(frames, power.shape[1])[:, None].float()
        weights = inside / frames.clamp_min(1)[:, None, None]
        with torch.autocast(power.device.type, enabled=False):
            level = (weights @ power).mean(2, keepdim=True)
            logs = (power / (level + 1e-12)).add_(FLOOR).log_()
            mean = weights @ logs
        centre = mean if centre is None else torch.where(centre[:, None].isnan(), mean, centre[:, None])
        return logs.sub_(centre).mul_(SCALE * inside.transpose(1, 2)), mean[:, 0]
