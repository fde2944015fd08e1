"""CTC in numba. The library's exp and log do not vectorize, so short series stand in for them."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from deepspeech.jit import helper, i64, kernel
from deepspeech.kernels.cpu import launch

f32 = np.float32
NEVER = -1e30  # a log-probability; finite, so that differences are never NaN
LOG2_E, LN_2 = f32(math.log2(math.e)), f32(math.log(2))
EXP_SERIES = tuple(f32(1 / math.factorial(k)) for k in range(6, -1, -1))
ATANH_SERIES = tuple(f32(2 / k) for k in range(11, 0, -2))
EXPONENT_BIAS, MANTISSA_BITS = 127, 23
FUSE = {"contract"}


def forward(
    log_probs: Tensor, targets: Tensor, frames: Tensor, target_lengths: Tensor, scores: Tensor, totals: Tensor
) -> None:
    batch, steps, labels = log_probs.shape
    used = targets[torch.arange(targets.shape[1]) < target_lengths[:, None]]
    if (frames > steps).any() or (target_lengths > targets.shape[1]).any() or ((used < 1) | (used >= labels)).any():
        raise ValueError("CTC lengths or labels are out of range")
    scratch = torch.full((2 * batch, 5, targets.shape[1] + 2), NEVER, dtype=torch.float64)
    launch(_forward, log_probs, targets, frames, target_lengths, scores, totals, scratch)


def backward(*tensors: Tensor) -> None:
    launch(_backward, *tensors, torch.empty(tensors[1].shape))


@partial(helper, fastmath=FUSE)
def _exp(x: float) -> np.float32:
    """For x up to about 0, to within 1e-7."""
    bounded = f32(x if x > -60.0 else -60.0)
    power = np.floor(bounded * LOG2_E + f32(0.5))
    rest, total = bounded - power * LN_2, f32(0)
    for term in EXP_SERIES:
        total = total * rest + term
    return total * np.int32((np.int32(power) + EXPONENT_BIAS) << MANTISSA_BITS).view(np.float32)


@partial(helper, fastmath=FUSE)
def _log_add(a: Any, b: Any) -> Any:
    ratio = _exp(-abs(a - b))
    z, total = ratio / (ratio + f32(2)), f32(0)  # log(1 + ratio) = 2 atanh(z)
    for term in ATANH_SERIES:
        total = total * (z * z) + term
    return (a if a > b else b) + total * z


@helper
def _recurse(log_probs: np.ndarray, target: np.ndarray, reverse: bool, scores: np.ndarray, work: np.ndarray) -> float:
    """Fill scores[t, i], the mass that reaches letter i at frame t before it is emitted. Returns the total."""
    frames, count = len(log_probs), len(target)
    # Label i is at non_blank[i + 1].
    gaps, non_blank, repeated, merged, emitted = work[0], work[1], work[2], work[3], work[4]
    for i in range(1, count):
        repeated[i] = target[count - i] == target[count - i - 1] if reverse else target[i] == target[i - 1]
    gaps[0] = 0.0
    for step in range(frames):
        t = frames - 1 - step if reverse else step
        row, reached = log_probs[t], scores[t]
        for i in range(count):
            emitted[i] = row[np.uint64(target[count - 1 - i if reverse else i])]
        for i in range(count + 1):
            merged[i] = _log_add(gaps[i], non_blank[i])
        for i in range(count):
            gap, either = gaps[i], merged[i]
            reached[i] = _log_add(non_blank[i + 1], gap if repeated[i] > 0 else either)
        pause = NEVER if row[0] < NEVER else row[0]
        for i in range(count + 1):
            gaps[i] = merged[i] + pause
        for i in range(count):
            non_blank[i + 1] = reached[i] + (NEVER if emitted[i] < NEVER else emitted[i])
    total = _log_add(gaps[count], non_blank[count])
    return -math.inf if total < NEVER / 2 else total


@partial(kernel, parallel=True)
def _forward(
    log_probs: np.ndarray,
    targets: np.ndarray,
    frames: np.ndarray,
    target_lengths: np.ndarray,
    scores: np.ndarray,
    totals: np.ndarray,
    scratch: np.ndarray,
) -> None:
    for task in prange(len(scratch)):
        reverse, clip = divmod(i64(task), len(totals))  # each half of the threads gets the same lengths
        clip_probs, target = log_probs[clip][: frames[clip]], targets[clip][: target_lengths[clip]]
        total = _recurse(clip_probs, target, reverse == 1, scores[clip, reverse], scratch[task])
        if not reverse:
            totals[clip] = total


@helper
def _spread(
    row: np.ndarray, target: np.ndarray, ahead: np.ndarray, behind: np.ndarray, total: float, shares: np.ndarray
) -> None:
    """The share of all paths that are on each letter at one frame."""
    count = len(target)
    for i in range(count):
        shares[i] = row[np.uint64(target[i])]
    for i in range(count):
        shares[i] = _exp(ahead[i] + behind[np.uint64(count - 1 - i)] + shares[i] - total)


@partial(kernel, parallel=True)
def _backward(
    log_probs: np.ndarray,
    targets: np.ndarray,
    frames: np.ndarray,
    target_lengths: np.ndarray,
    scores: np.ndarray,
    totals: np.ndarray,
    upstream: np.ndarray,
    grad: np.ndarray,
    scratch: np.ndarray,
) -> None:
    for clip in prange(len(totals)):
        target, shares = targets[clip][: target_lengths[clip]], scratch[clip]
        for t in range(frames[clip] if totals[clip] != -math.inf else 0):
            _spread(log_probs[clip, t], target, scores[clip, 0, t], scores[clip, 1, t], totals[clip], shares)
            _scatter(shares, target, upstream[clip], grad[clip, t])


@helper
def _scatter(shares: np.ndarray, target: np.ndarray, upstream: float, grad: np.ndarray) -> None:
    rest = 1.0
    for i in range(len(target)):
        if shares[i] > 1e-12:  # all but a few labels are out of reach at any one frame
            grad[np.uint64(target[i])] -= upstream * shares[i]
            rest -= shares[i]
    grad[0] = -upstream * rest
