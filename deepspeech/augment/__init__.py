"""Distortions of training speech: seeded, batched, and run on the training device."""

from dataclasses import dataclass, field, replace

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
from deepspeech.model.front_end import HOP, Hooks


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
    ramp_steps: int = 0  # probabilities rise from zero over this many steps,
    ramp_share: float | None = 0.2  # or over this share of the run if that is shorter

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

    def strength(self, step: int, progress: float) -> float:
        by_share = progress / self.ramp_share if self.ramp_share else 0.0
        return min(max((step + 1) / max(self.ramp_steps, 1), by_share), 1.0)

    def draw(
        self, clips: Clips, frames: np.ndarray, size: int, hertz: Tensor, rng: np.random.Generator, strength: float = 1
    ) -> "Draw":
        """Distort the samples now, and give the hooks that do the rest: each clip gets `frames`, padded to `size`."""
        self.apply(Stage.SAMPLES, clips, rng, strength)
        return Draw(self, replace(clips, hertz=hertz), frames, size, rng, strength)


@dataclass
class Draw(Hooks):
    """One batch's distortions of the spectrogram."""

    augment: Augment
    clips: Clips
    frames: np.ndarray
    size: int
    rng: np.random.Generator
    strength: float
    speaker_mean: Tensor | None = None  # [batch, bins] to subtract in place of each clip's own mean, where not NaN
    own_mean: Tensor | None = None  # once the front end has run

    def power(self, power: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        stretched = self.augment.speed.stretch(power, self.clips.lengths // HOP, self.frames, self.size)
        return self._apply(Stage.POWER, stretched), self.clips.tensor(self.frames)

    def cmvn(self, mean: Tensor) -> Tensor:
        self.own_mean = mean
        return mean if self.speaker_mean is None else torch.where(self.speaker_mean.isnan(), mean, self.speaker_mean)

    def features(self, features: Tensor) -> Tensor:
        return self._apply(Stage.FEATURES, features)

    def _apply(self, stage: Stage, x: Tensor) -> Tensor:
        self.augment.apply(stage, replace(self.clips, x=x, lengths=self.frames), self.rng, self.strength)
        return x
