"""Back ends that run a network: from samples to log-probabilities."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from deepspeech.folder import Settings


class Acoustic(Protocol):
    settings: Settings
    one_core: bool  # whether a call keeps to one core, so that several should run at once

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """[frames, labels] log-probabilities."""


@runtime_checkable
class Batching(Protocol):
    """A back end that is faster on many clips at once."""

    def many(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]: ...
