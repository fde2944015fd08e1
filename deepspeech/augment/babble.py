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
        size = speech.shape[1]
        counts = rng.integers(min(self.talkers), max(self.talkers) + 1, len(rows))
        listeners = np.repeat(np.arange(len(rows)), counts)
        others = (np.searchsorted(voices, rows)[listeners] + rng.integers(1, len(voices), len(listeners))) % len(voices)
        # Each talker starts anywhere, and wraps around.
        starts = 2 * size * voices[others] + rng.integers(size, size=len(others))
        talkers = clips.x.repeat(1, 2).flatten().unfold(0, size, 1).index_select(0, clips.tensor(starts))
        crowds = torch.zeros_like(speech).index_add_(0, clips.tensor(listeners), talkers)
        clips.put(rows, mix(clips, rows, speech, crowds, between(self.snr, rng, len(rows))))
