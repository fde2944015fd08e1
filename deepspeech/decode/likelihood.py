"""CTC's forward algorithm, for scoring a text that another network proposed."""

import math
from collections.abc import Sequence

import numpy as np

from deepspeech.jit import kernel

PRUNED = 1e-100  # of a frame's likeliest state; the frame's window of states shrinks to those above it


def log_likelihood(probs: np.ndarray, spelling: Sequence[int], blank: int) -> float:
    """log P(spelling) under [frames, labels] probabilities, which are all above 0.

    A text that is far too unlikely, or too long for the frames, gets -inf.
    """
    states = np.full(2 * len(spelling) + 1, blank, np.int64)
    states[1::2] = spelling
    return _forward(probs, states, np.zeros(len(states)))


@kernel
def _forward(probs: np.ndarray, states: np.ndarray, alphas: np.ndarray) -> float:
    """The blanks are the even states. Each frame is scaled to a peak of 1, and updated in place from its far end."""
    alphas[0], low, high, total = 1.0, 0, 1, 0.0
    for t in range(len(probs)):
        high, peak = min(high + 2, len(states)), 0.0
        for s in range(high - 1, low - 1, -1):
            arriving = alphas[s] + (alphas[s - 1] if s else 0.0)
            if s > 1 and states[s] != states[s - 2]:
                arriving += alphas[s - 2]
            alphas[s] = arriving * probs[t, states[s]]
            peak = max(peak, alphas[s])
        total += math.log(peak)
        for s in range(low, high):
            alphas[s] /= peak
        while alphas[low] < PRUNED:
            alphas[low] = 0.0
            low += 1
        while alphas[high - 1] < PRUNED:
            high -= 1
            alphas[high] = 0.0
    ending = alphas[-1] + (alphas[-2] if len(states) > 1 else 0.0)
    return total + math.log(ending) if ending else -math.inf
