"""Batches of clips of about one length."""

from typing import NamedTuple

import numpy as np

from deepspeech.audio import SAMPLE_RATE
from deepspeech.model.front_end import HOP

# Padded lengths come from a short list, so that compiled kernels and CUDA graphs meet each shape again and again.
SIZES = np.unique(8 * np.ceil(1.05 ** np.arange(250)).astype(np.int64))  # frames


class Plan(NamedTuple):
    indices: np.ndarray  # into the corpus
    frames: np.ndarray  # after any change of speed
    size: int  # frames, padded

    def shard(self, rank: int, ranks: int) -> "Plan":
        return Plan(self.indices[rank::ranks], self.frames[rank::ranks], self.size)


def plan_batches(indices: np.ndarray, frames: np.ndarray, seconds: float, shards: int = 1) -> list[Plan]:
    """Longest first, each with as many clips as fit in `seconds` on each shard. Ties keep their order."""
    sizes = SIZES[np.searchsorted(SIZES, frames)]
    order, plans, start = np.argsort(-sizes, kind="stable"), [], 0
    while start < len(order):
        size = int(sizes[order[start]])
        rows = order[start : start + shards * max(int(seconds * SAMPLE_RATE / HOP) // size, 1)]
        plans.append(Plan(indices[rows], frames[rows], size))
        start += len(rows)
    return plans
