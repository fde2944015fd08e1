"""SpecAugment's frequency and time masks (Park et al., 2019)."""

from dataclasses import dataclass

import numpy as np

from deepspeech.augment.transform import Clips, Stage, Transform


@dataclass
class Masks(Transform):
    stage = Stage.FEATURES
    bands: int = 2
    band_share: float = 0.175  # of the bins, at most, in each band
    gap_every: int = 200  # frames
    gap_frames: int = 20  # at most

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        batch, frames, bins = clips.x.shape
        by_frame, by_bin = np.ones((batch, frames, 1), np.float32), np.ones((batch, 1, bins), np.float32)
        gaps = int(frames / max(self.gap_every, 1) + rng.random())
        by_frame[rows, :, 0] = _kept(len(rows), frames, gaps, self.gap_frames, rng)
        by_bin[rows, 0] = _kept(len(rows), bins, self.bands, int(self.band_share * bins), rng)
        clips.x.mul_(clips.tensor(by_frame)).mul_(clips.tensor(by_bin))


def _kept(rows: int, size: int, masks: int, widest: int, rng: np.random.Generator) -> np.ndarray:
    widths = rng.integers(min(widest, size) + 1, size=(rows, masks, 1))
    inside = np.arange(size) - rng.integers(size - widths + 1)
    return np.asarray(~((inside >= 0) & (inside < widths)).any(1))
