"""Where a run's batches come from. The loop knows only what is in this file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from torch import Tensor


class Row(NamedTuple):
    number: int  # in the corpus
    place: str
    text: str  # empty where augmentation has taken the speech away
    language: int
    frames: int  # of features, after any change of speed


class Batch(NamedTuple):
    """One process's share of a step. One with no rows has a clip of no length, so that it still takes part."""

    inputs: Tensor  # [batch, any, width], from `FrontEnd.fixed`
    lengths: Tensor
    targets: Tensor  # [batch, longest]
    target_lengths: Tensor
    rows: list[Row]
    total_labels: int  # in the transcripts of all processes
    audio_seconds: float  # likewise


class State(NamedTuple):
    epoch: int = 0
    batch: int = 0  # taken in this epoch
    places: Sequence[Sequence[int]] = ()  # where each rank is, if they read on their own


class Source(Protocol):
    state: State  # setting it resumes from there
    fingerprint: str  # of the audio and texts, wherever they lie

    @property
    def epochs(self) -> float:
        """Those done, with the last batch taken."""

    def next(self, rng: np.random.Generator, strength: float) -> Batch:
        """The next training batch. `strength` scales the probabilities of augmentation."""

    def close(self) -> None: ...


class Ordered(Protocol):
    def in_order(self) -> Iterator[Batch]:
        """This process's share of the utterances, not augmented."""
