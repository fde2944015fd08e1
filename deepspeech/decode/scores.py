"""Checking a network's output before compiled code reads it."""

from typing import Any

import numpy as np

from deepspeech.errors import InputError

ROUNDING = 0.01  # how far above zero a log-probability may have been rounded


def as_log_probs(scores: Any, width: int) -> np.ndarray:
    """[frames, width] float32 log-probabilities, from log-probabilities or logits in any array or tensor."""
    if hasattr(scores, "detach"):
        scores = scores.detach().cpu().float()
    try:
        scores = np.require(scores, np.float32, ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])
    except (TypeError, ValueError) as error:
        raise InputError(f"scores must be an array of numbers, [frames, {width}]") from error
    if scores.shape == (0,):
        scores = scores.reshape(0, width)
    if scores.ndim != 2 or scores.shape[1] != width:
        raise InputError(f"scores must be [frames, {width}], a column for each label, not {list(scores.shape)}")
    peak = scores.max(initial=-np.inf)
    if not peak < np.inf:
        raise InputError("scores include NaN or +infinity")
    if peak > ROUNDING:
        if scores.min() >= 0 and np.allclose(scores.sum(1), 1, atol=ROUNDING):
            raise InputError("scores are probabilities; pass their logarithm")
        scores = scores - scores.max(1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(1, keepdims=True))
    return scores
