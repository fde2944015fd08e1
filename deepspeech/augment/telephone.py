"""The narrow band of telephone calls and of 8 kHz recordings, and the 8-bit coding of calls."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from deepspeech.audio import SAMPLE_RATE
from deepspeech.augment.transform import Clips, Stage, Transform, between

MU, LEVELS = 255, 127  # G.711's mu-law
BLOCK = 4096  # samples; an FFT is fast at a multiple of this


@dataclass
class Telephone(Transform):
    stage = Stage.SAMPLES
    low: tuple[float, float] = (20.0, 350.0)  # Hz
    high: tuple[float, float] = (3300.0, 3900.0)
    coded: float = 0.6  # the share of these clips that also pass through mu-law

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        length = clips.x.shape[1]
        # A GPU plans each new size slowly, so it gets few.
        size = math.ceil(length / BLOCK) * BLOCK if clips.x.is_cpu else max(1 << length.bit_length(), BLOCK)
        spectrum = torch.fft.rfft(clips.take(rows), size)[:, : size // 4 + 1]
        hertz = torch.linspace(0, SAMPLE_RATE / 4, spectrum.shape[1], device=spectrum.device).clamp_min(1)
        low, high = (clips.tensor(between(bounds, rng, len(rows))) for bounds in (self.low, self.high))
        # Butterworth responses. The low cut runs from a handset's gentle one to a digital filter's wall.
        order = clips.tensor(2 ** between((1, 7), rng, len(rows)))
        gains = ((1 + (low / hertz) ** (2 * order)) * (1 + (hertz / high) ** 120)).rsqrt()
        narrow = torch.fft.irfft(spectrum * gains, norm="ortho")  # at 8 kHz
        narrow = torch.where(clips.tensor(rng.random((len(rows), 1)) < self.coded), _through_mu_law(narrow), narrow)
        wide = torch.fft.irfft(torch.fft.rfft(narrow, norm="ortho"), size)
        clips.put(rows, clips.unpadded(rows, wide[:, :length]))


def _through_mu_law(x: Tensor) -> Tensor:
    peak = x.abs().amax(1, keepdim=True).clamp_min(1e-9)
    codes = (torch.log1p(MU * x.abs() / peak) * (LEVELS / math.log1p(MU))).round()
    return torch.expm1(codes * (math.log1p(MU) / LEVELS)) * x.sign() * (peak / MU)
