"""One diagonal Gaussian for each state, on cepstra: enough for the first alignment and for tying states."""

from functools import cache
from typing import NamedTuple

import numpy as np

from deepspeech.hybrid.hmm import STATES
from deepspeech.jit import kernel

CEPSTRA = 13
WIDTH = 3 * CEPSTRA  # with their first and second differences
LEVEL = 1  # among the moments: the first cepstrum
PRIOR_FRAMES = 5.0  # of the whole data's Gaussian, added to each state's own frames
LEAST_VARIANCE = 1e-6


def cepstra(log_mels: np.ndarray) -> np.ndarray:
    """[frames, mels] -> [frames, 1 + 2 * WIDTH] moments: a one, the features, and their squares."""
    parts = [log_mels @ _cosines(log_mels.shape[1])]
    for _ in range(2):
        x = np.concatenate([parts[-1][:1]] * 2 + [parts[-1]] + [parts[-1][-1:]] * 2)
        parts.append((x[3:-1] - x[1:-3] + 2 * (x[4:] - x[:-4])) / 10)
    return np.hstack([np.ones((len(log_mels), 1), np.float32), *parts, *map(np.square, parts)])


@cache
def _cosines(mels: int) -> np.ndarray:
    return np.cos(np.pi / mels * np.outer(np.arange(mels) + 0.5, np.arange(CEPSTRA))).astype(np.float32)


class Gaussians(NamedTuple):
    mean: np.ndarray  # [..., WIDTH]
    variance: np.ndarray

    @staticmethod
    def of(sums: np.ndarray, prior: np.ndarray) -> "Gaussians":
        """From sums of moments. `prior` is the mean moments of all frames."""
        smoothed = sums + PRIOR_FRAMES * prior
        mean, square = np.split(smoothed[..., 1:] / smoothed[..., :1], 2, axis=-1)
        return Gaussians(mean, np.maximum(square - mean**2, LEAST_VARIANCE))

    def weights(self) -> np.ndarray:
        """[..., moments], whose product with a frame's moments is its log-likelihood, but for a constant."""
        precision = 1 / self.variance
        bias = -0.5 * (np.log(self.variance) + self.mean**2 * precision).sum(-1, keepdims=True)
        return np.concatenate([bias, self.mean * precision, -0.5 * precision], -1)


def log_likelihood(sums: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Of each set of frames under its own Gaussian."""
    return np.asarray((Gaussians.of(sums, prior).weights() * sums).sum(-1))


class Statistics:
    """The sums of the moments of each triphone state that has been met."""

    def __init__(self, phones: int) -> None:
        self.shape = (phones, phones, phones, STATES)
        self._row_of, self._count = np.full(np.prod(self.shape), -1, np.int32), 0
        self._sums = np.zeros((0, 1 + 2 * WIDTH))

    def add(self, nodes: np.ndarray, states: np.ndarray, moments: np.ndarray) -> None:
        """Takes each frame's node of a graph, and its state."""
        keys = np.ravel_multi_index((nodes["left"], nodes["phone"], nodes["right"], states), self.shape)
        if self._count + len(keys) > len(self._sums):
            self._sums = np.pad(self._sums, ((0, self._count + len(keys)), (0, 0)))
        self._count = _accumulate(keys, moments, self._row_of, self._sums, self._count)

    def table(self) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
        """Each row's left phone, phone, right phone and state; and [rows, moments]."""
        keys = np.flatnonzero(self._row_of >= 0)
        return np.unravel_index(keys, self.shape), self._sums[self._row_of[keys]]

    def gaussians(self, tying: np.ndarray) -> Gaussians:
        """One for each senone."""
        places, sums = self.table()
        return Gaussians.of(sums_by(tying[places], sums, int(tying.max()) + 1), mean_of(sums))


def mean_of(sums: np.ndarray) -> np.ndarray:
    return np.asarray(sums.sum(0) / sums[:, 0].sum())


def sums_by(groups: np.ndarray, sums: np.ndarray, count: int) -> np.ndarray:
    totals = np.zeros((count, sums.shape[1]))
    _accumulate(groups.astype(np.int64), sums, np.arange(count, dtype=np.int32), totals, count)
    return totals


@kernel
def _accumulate(keys: np.ndarray, values: np.ndarray, row_of: np.ndarray, sums: np.ndarray, rows: int) -> int:
    """Add each of `values` to its key's row. A new key takes the next row. Returns how many are in use."""
    for i in range(len(keys)):
        if row_of[keys[i]] < 0:
            row_of[keys[i]], rows = rows, rows + 1
        total, value = sums[row_of[keys[i]]], values[i]
        for j in range(len(value)):
            total[j] += value[j]
    return rows
