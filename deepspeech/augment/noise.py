"""Added noise, as in Deep Speech: a sum of excerpts, so that no track is ever heard twice."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from deepspeech.audio import SAMPLE_RATE
from deepspeech.augment.transform import Clips, Stage, Transform, between
from deepspeech.data.noise import noise_gain, read_noise
from deepspeech.errors import InputError


def mix(clips: Clips, rows: np.ndarray, speech: Tensor, noise: Tensor, snr: np.ndarray) -> Tensor:
    """`speech` plus `noise`, scaled to the ratio in dB over each clip's own length. Overwrites `noise`."""
    noise = clips.unpadded(rows, noise)
    gain = noise_gain(clips.mean_power(rows, speech), clips.mean_power(rows, noise), clips.tensor(snr))
    return noise.mul_(gain).add_(speech)


@dataclass
class Noise(Transform):
    stage = Stage.SAMPLES
    path: str | None = None  # a recording or a folder of them; with none, coloured noise is synthesized
    snr: tuple[float, float] = (5.0, 25.0)  # dB
    layers: int = 3  # the most excerpts that are summed
    alone: float = 0.0  # the share of noisy clips that lose their speech and their transcript
    like: str | None = None  # a sample of the target environment
    tolerance: float = 6.0  # dB

    def prepare(self, device: torch.device) -> None:
        like = Path(self.like) if self.like else None
        if like and not self.path:
            raise InputError("augment.noise.like chooses among the clips in augment.noise.path, which is not set")
        track = read_noise(Path(self.path), like, self.tolerance) if self.path else _coloured_noise()
        self._track = torch.from_numpy(track).to(device)

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        size, track = clips.x.shape[1], self._track
        if len(track) < 2 * size:
            track = track.repeat(2 * size // len(track) + 1)
        excerpts = track.unfold(0, size, 1)
        layers = rng.integers(1, max(self.layers, 1) + 1, len(rows))
        noise = excerpts.index_select(0, clips.tensor(rng.integers(len(excerpts), size=len(rows))))
        if len(extra := np.repeat(np.arange(len(rows)), layers - 1)):
            more = excerpts.index_select(0, clips.tensor(rng.integers(len(excerpts), size=len(extra))))
            noise.index_add_(0, clips.tensor(extra), more)
        speech = clips.take(rows)
        noisy = mix(clips, rows, speech, noise, between(self.snr, rng, len(rows)))
        if (alone := rng.random(len(rows)) < self.alone).any():
            noisy -= speech * clips.tensor(alone[:, None])
            clips.has_speech[rows[alone]] = False
        clips.put(rows, noisy)


def _coloured_noise() -> np.ndarray:
    """A few minutes that range from white to brown."""
    rng, size = np.random.default_rng(0), 8 * SAMPLE_RATE
    hertz = np.maximum(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), 50)
    clips = np.fft.irfft(np.fft.rfft(rng.standard_normal((24, size))) / hertz ** rng.uniform(0, 1, (24, 1)))
    return (clips / clips.std(1, keepdims=True)).astype(np.float32).ravel()
