"""Averaging output probabilities over several networks, and over small shifts of the audio, as Deep Speech does."""

from collections.abc import Sequence

import numpy as np

from deepspeech.acoustic import Acoustic
from deepspeech.audio import SAMPLE_RATE
from deepspeech.errors import InputError

SHIFT = SAMPLE_RATE // 200  # samples: 5 ms, half of the features' hop


class Ensemble:
    def __init__(self, members: Sequence[Acoustic], jitter: bool) -> None:
        first = members[0].settings
        for other in (member.settings for member in members[1:]):
            if (sorted(other.labels), other.frame_seconds) != (sorted(first.labels), first.frame_seconds):
                raise InputError("the models of an ensemble must have the same alphabet and frame length")
        self._members, self._shifts = members, (0, -SHIFT, SHIFT) if jitter else (0,)
        self._orders = [[member.settings.labels.index(label) for label in first.labels] for member in members]
        self.one_core = all(member.one_core for member in members)
        self.settings = first

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        padded = np.pad(samples, SHIFT)
        outputs = [
            member(padded[SHIFT + shift :][: len(samples)])[:, order]
            for member, order in zip(self._members, self._orders, strict=True)
            for shift in self._shifts
        ]
        frames = min(map(len, outputs))
        return np.asarray(np.logaddexp.reduce([x[:frames] for x in outputs]) - np.float32(np.log(len(outputs))))
