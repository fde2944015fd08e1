"""The network's output for one piece of a recording."""

from typing import NamedTuple

import numpy as np

from deepspeech.audio import SAMPLE_RATE
from deepspeech.recognize.segmenter import WHOLE, Piece


class Emissions(NamedTuple):
    start: float  # seconds
    end: float
    log_probs: np.ndarray  # [frames, labels]
    keep: tuple[float, float] = WHOLE  # seconds; the words outside belong to another piece
    channel: int | None = None  # from 1, where channels are taken apart
    samples: np.ndarray | None = None  # for the other members of an ensemble

    @staticmethod
    def of(piece: Piece, log_probs: np.ndarray, channel: int | None = None) -> "Emissions":
        start, end, since, until = (
            x / SAMPLE_RATE for x in (piece.start, piece.start + len(piece.samples), *piece.keep)
        )
        return Emissions(start, end, log_probs, (since, until), channel, piece.samples)
