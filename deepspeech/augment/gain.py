"""A change of level. The features ignore level, so what the network meets is the clipping that too much brings."""

from dataclasses import dataclass

import numpy as np

from deepspeech.augment.transform import Clips, Stage, Transform, between


@dataclass
class Gain(Transform):
    stage = Stage.SAMPLES
    decibels: tuple[float, float] = (0.0, 15.0)  # over a peak at full scale

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        gain = clips.tensor(10 ** (between(self.decibels, rng, len(rows)) / 20))
        clips.put(rows, clips.take(rows).mul_(gain).clamp_(-1, 1))
