"""A longer or shorter vocal tract: every frequency scaled by one factor."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from deepspeech.augment.transform import Clips, Stage, Transform, between


def warping(hertz: Tensor, factor: Tensor) -> Tensor:
    """[clips, bins, bins] matrices that move what is at f to f times each clip's `factor`, which is [clips, 1]."""
    source = (hertz / factor).clamp(hertz[0], hertz[-1])
    above = torch.searchsorted(hertz, source).clamp(1, len(hertz) - 1)
    position = above - (hertz[above] - source) / (hertz[above] - hertz[above - 1])
    return (1 - (position[:, None] - torch.arange(len(hertz), device=hertz.device)[:, None]).abs()).clamp_min(0)


@dataclass
class Warp(Transform):
    stage = Stage.POWER
    factor: tuple[float, float] = (0.93, 1.07)

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        clips.put(rows, clips.take(rows) @ warping(clips.hertz, clips.tensor(between(self.factor, rng, len(rows)))))
