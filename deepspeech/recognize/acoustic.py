"""What a back end that runs a network takes and gives."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from deepspeech.audio import SAMPLE_RATE
from deepspeech.folder import Settings
from deepspeech.recognize.segmenter import WHOLE, Piece

Clip = tuple[np.ndarray, np.ndarray | None]  # samples, and the speaker's mean spectrum if it is known


class Heard(NamedTuple):
    """The network's output for one piece."""

    start: float  # seconds
    end: float
    log_probs: np.ndarray
    mean: np.ndarray
    keep: tuple[float, float] = WHOLE  # seconds; the words outside belong to another piece
    channel: int | None = None  # from 1, where channels are taken apart

    @staticmethod
    def of(piece: Piece, output: tuple[np.ndarray, np.ndarray], channel: int | None = None) -> "Heard":
        start, end, since, until = (
            x / SAMPLE_RATE for x in (piece.start, piece.start + len(piece.samples), *piece.keep)
        )
        return Heard(start, end, *output, (since, until), channel)


class Acoustic(Protocol):
    settings: Settings
    one_core: bool  # whether a call keeps to one core, so that several should run at once

    def __call__(self, samples: np.ndarray, centre: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """[frames, labels] log-probabilities, and the clip's mean spectrum. `centre` is a speaker's mean."""


@runtime_checkable
class Batching(Protocol):
    """A back end that is faster on many clips at once."""

    def many(self, clips: Sequence[Clip]) -> list[tuple[np.ndarray, np.ndarray]]: ...
