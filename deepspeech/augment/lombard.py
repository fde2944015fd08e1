"""An approximation of the Lombard effect: in noise, people raise their pitch and flatten their spectrum."""

from dataclasses import dataclass

import numpy as np

from deepspeech.augment.transform import Clips, Stage, Transform, between
from deepspeech.augment.warp import warping

PITCH_BAND = 800.0  # Hz: the harmonics and first formant that rise; higher formants barely move
TILT_BAND = (250.0, 4000.0)  # Hz


@dataclass
class Lombard(Transform):
    stage = Stage.POWER
    pitch: tuple[float, float] = (1.05, 1.25)
    tilt: tuple[float, float] = (1.0, 4.0)  # dB an octave

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        pitch, tilt = (clips.tensor(between(bounds, rng, len(rows))) for bounds in (self.pitch, self.tilt))
        factor = 1 + (pitch - 1) / (1 + (clips.hertz / PITCH_BAND) ** 2)
        gains = 10 ** (tilt * (clips.hertz.clamp(*TILT_BAND) / TILT_BAND[0]).log2() / 10)
        clips.put(rows, clips.take(rows) @ (warping(clips.hertz, factor) * gains[:, None]))
