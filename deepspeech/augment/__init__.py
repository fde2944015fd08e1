"""Distortions of training speech: seeded, batched, and run on the training device."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from deepspeech.augment.babble import Babble
from deepspeech.augment.gain import Gain
from deepspeech.augment.lombard import Lombard
from deepspeech.augment.masks import Masks
from deepspeech.augment.noise import Noise
from deepspeech.augment.reverb import Reverb
from deepspeech.augment.speed import Speed
from deepspeech.augment.telephone import Telephone
from deepspeech.augment.transform import Clips, Stage, Transform
from deepspeech.augment.warp import Warp
from deepspeech.errors import InputError
from deepspeech.model.features import HOP, Features


@dataclass
class Augment:
    """Every transform, in the order applied. All are off until conf/augment turns them on."""

    reverb: Reverb = field(default_factory=Reverb)
    babble: Babble = field(default_factory=Babble)
    noise: Noise = field(default_factory=Noise)
    gain: Gain = field(default_factory=Gain)
    telephone: Telephone = field(default_factory=Telephone)
    speed: Speed = field(default_factory=Speed)
    warp: Warp = field(default_factory=Warp)
    lombard: Lombard = field(default_factory=Lombard)
    masks: Masks = field(default_factory=Masks)
    ramp_steps: int = 0  # probabilities rise from zero over this many steps

    def active(self) -> list[Transform]:
        return [part for part in vars(self).values() if isinstance(part, Transform) and part.probability > 0]

    def prepare(self, device: torch.device) -> None:
        for name, part in vars(self).items():
            if getattr(part, "path", None) and not part.probability:
                raise InputError(f"augment.{name}.path is set, but augment.{name}.probability is 0")
        for transform in self.active():
            transform.prepare(device)

    def apply(self, stage: Stage, clips: Clips, rng: np.random.Generator, strength: float = 1.0) -> None:
        for transform in self.active():
            if transform.stage is stage:
                chosen = (rng.random(len(clips.lengths)) < transform.probability * strength) & (clips.lengths > 0)
                if chosen.any():
                    transform.apply(clips, np.flatnonzero(chosen), rng)

    def features(
        self, clips: Clips, frames: np.ndarray, size: int, features: Features, rng: np.random.Generator, step: int
    ) -> tuple[Tensor, Tensor]:
        """Turn samples into [batch, size, bins] features, each clip retimed to `frames`. Also gives their means."""
        strength = min((step + 1) / max(self.ramp_steps, 1), 1.0)
        self.apply(Stage.SAMPLES, clips, rng, strength)
        power = self.speed.stretch(features.power(clips.x), clips.lengths // HOP, frames, size)
        clips.x, clips.lengths, clips.hertz = power, frames, features.hertz
        self.apply(Stage.POWER, clips, rng, strength)
        clips.x, mean = features.normalize(clips.x, clips.tensor(frames), clips.centre)
        self.apply(Stage.FEATURES, clips, rng, strength)
        return clips.x, mean
