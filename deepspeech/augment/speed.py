"""Faster and slower speech, at the same pitch.

Each clip's new length is drawn before batches are planned, so that it costs no padding.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor


@dataclass
class Speed:
    change: float = 0.0  # the most by which a clip is lengthened or shortened, as a share

    def __post_init__(self) -> None:
        if not 0 <= self.change <= 0.5:
            raise ValueError("augment.speed.change must be from 0 to 0.5")

    def draw(self, frames: np.ndarray, fewest: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        drawn = np.round(frames * rng.uniform(1 - self.change, 1 + self.change, len(frames))).astype(np.int64)
        return np.maximum(drawn, np.minimum(fewest, frames))

    @staticmethod
    def stretch(power: Tensor, frames: np.ndarray, new_frames: np.ndarray, size: int) -> Tensor:
        """[batch, any, bins] -> [batch, size, bins], by linear interpolation."""
        batch, old_size, bins = power.shape
        if old_size == size and (frames == new_frames).all():
            return power
        last = np.maximum(frames - 1, 0)[:, None]
        position = np.minimum(np.arange(size) * (frames / np.maximum(new_frames, 1))[:, None], last)
        before = position.astype(np.int64)
        sides = np.stack([before, np.minimum(before + 1, last)]) + old_size * np.arange(batch)[:, None]
        index = torch.from_numpy(sides.ravel()).to(power.device, non_blocking=True)
        share = torch.from_numpy(position - before).float().to(power.device, non_blocking=True)
        earlier, later = power.flatten(0, 1).index_select(0, index).view(2, batch, size, bins)
        return earlier.lerp_(later, share[..., None])
