"""The narrow band of telephone calls and of 8 kHz recordings."""

from dataclasses import dataclass

import numpy as np

from deepspeech.augment.transform import Clips, Stage, Transform, between


@dataclass
class Telephone(Transform):
    stage = Stage.POWER
    low: tuple[float, float] = (20.0, 350.0)  # Hz
    high: tuple[float, float] = (3300.0, 3900.0)

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        low, high = (clips.tensor(between(bounds, rng, len(rows))) for bounds in (self.low, self.high))
        # Butterworth responses: gentle below, and as steep as a resampler's above.
        gains = 1 / (1 + (low / clips.hertz.clamp_min(1)) ** 6) / (1 + (clips.hertz / high) ** 80)
        clips.put(rows, clips.take(rows).mul_(gains[:, None]))
