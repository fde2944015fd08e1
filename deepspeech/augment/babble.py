"""A crowd, mixed from the batch's other clips."""

from dataclasses import dataclass

import numpy as np
import torch

from deepspeech.augment.noise import mix
from deepspeech.augment.transform import Clips, Stage, Transform, between


@dataclass
class Babble(Transform):
    stage = Stage.SAMPLES
    snr: tuple[float, float] = (8.0, 22.0)  # dB
    talkers: tuple[int, int] = (3, 7)

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        voices = np.flatnonzero(clips.lengths)
        if len(voices) < 2:
            return
        speech = clips.take(rows)
        crowds, size = torch.zeros_like(speech), speech.shape[1]
        for crowd, row in zip(crowds, rows, strict=True):
            for talker in rng.choice(voices[voices != row], rng.integers(min(self.talkers), max(self.talkers) + 1)):
                shift = int(rng.integers(size))  # the talker starts here, and wraps around
                crowd[shift:] += clips.x[talker, : size - shift]
                crowd[:shift] += clips.x[talker, size - shift :]
        clips.put(rows, mix(clips, rows, speech, crowds, between(self.snr, rng, len(rows))))
