"""Augmented speech to listen to."""

import numpy as np
import torch
from torch import Tensor

from deepspeech.augment import Augment
from deepspeech.augment.transform import Clips, Stage
from deepspeech.model.features import SCALE, Features
from deepspeech.model.front_end import HOP

WINDOW = 512  # samples
ITERATIONS, MOMENTUM = 40, 0.9


def audible(augment: Augment, clips: Clips, frames: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """What the network would be given, as sound. Transforms of the spectrogram lose the phase, which is rebuilt."""
    stages = {transform.stage for transform in augment.active()}
    if stages <= {Stage.SAMPLES} and not augment.speed.change:
        augment.apply(Stage.SAMPLES, clips, rng)
        sounds = [row[:length] for row, length in zip(clips.x, clips.lengths, strict=True)]
    else:
        front_end = Features(WINDOW, WINDOW)
        draw = augment.draw(clips, frames, int(frames.max()), front_end.hertz, rng)
        features, _ = front_end(clips.x, clips.tensor(clips.lengths), draw)
        assert draw.own_mean is not None
        magnitudes = ((features / SCALE + draw.own_mean[:, None]) / 2).exp()
        sounds = [_griffin_lim(row[:length].T) for row, length in zip(magnitudes, frames, strict=True)]
    return [(0.9 * sound / sound.abs().max()).numpy() for sound in sounds]


def _griffin_lim(magnitude: Tensor) -> Tensor:
    window, previous = torch.hann_window(WINDOW), torch.zeros(())
    spectrum = magnitude.to(torch.complex64)
    for _ in range(ITERATIONS):
        samples = torch.istft(spectrum, WINDOW, HOP, window=window)
        rebuilt = torch.stft(samples, WINDOW, HOP, window=window, return_complex=True)
        spectrum, previous = magnitude * (rebuilt + MOMENTUM * (rebuilt - previous)).sgn(), rebuilt
    return samples
