"""The scan in numba, for blocks whose weights stay in a core's cache."""

from functools import partial

import numpy as np
import torch
from numba import prange
from torch import Tensor

from deepspeech.jit import helper, i64, kernel
from deepspeech.kernels.cpu import DTYPES, clamp, launch, narrow, widen
from deepspeech.kernels.scan import CLIP, Scan
from deepspeech.kernels.tile import COLUMNS, ROWS, tile_product

MAX_UNITS = 256
ZERO, TOP = np.float32(0), np.float32(CLIP)


def suits(x: Tensor) -> bool:
    units = x.shape[-1]
    return units <= MAX_UNITS and units % COLUMNS == 0 and x.dtype in DTYPES


def scan_cpu(scan: Scan) -> Tensor:
    x, weights, initial, lengths, ahead, gate = scan
    batch, _, blocks, units = x.shape
    out = x.new_empty(x.shape)
    scratch = torch.zeros(-(-batch // ROWS) * blocks, 2, ROWS, units)
    backward = gate is not None
    launch(
        _scan, x, weights.float(), initial.float(), lengths, ahead, backward, gate if backward else out, out, scratch
    )
    return out


@helper
def _clip(x: np.ndarray, product: np.ndarray, state: np.ndarray, out: np.ndarray, top: np.float32) -> None:
    for j in range(len(x)):
        state[j] = value = clamp(widen(x[j]) + product[j], ZERO, top)
        out[j] = narrow(value, out)


@helper
def _gate(x: np.ndarray, product: np.ndarray, state: np.ndarray, out: np.ndarray, gate: np.ndarray) -> None:
    for j in range(len(x)):
        total, forward = widen(x[j]) + product[j], widen(gate[j])
        state[j] = value = total if (forward > ZERO) & (forward < TOP) else ZERO
        out[j] = narrow(value, out)


@partial(kernel, parallel=True)
def _scan(
    x: np.ndarray,
    weights: np.ndarray,
    initial: np.ndarray,
    lengths: np.ndarray,
    ahead: int,
    backward: bool,
    gate: np.ndarray,
    out: np.ndarray,
    scratch: np.ndarray,
) -> None:
    batch, steps, blocks, units = x.shape
    for task in prange(len(scratch)):
        first, block = i64(task) // blocks * ROWS, i64(task) % blocks
        rows = min(ROWS, batch - first)
        state, product = scratch[task, 0], scratch[task, 1]
        for row in range(rows):
            for j in range(units):
                state[row, j] = initial[first + row, block, j]
        for step in range(steps):
            t = step if (block < ahead) != backward else steps - 1 - step
            for column in range(0, units, COLUMNS):
                tile_product(state, weights[block], product, column)
            for row in range(rows):
                clip = first + row
                inputs, outputs = x[clip, t, block], out[clip, t, block]
                if backward:
                    _gate(inputs, product[row], state[row], outputs, gate[clip, t, block])
                else:
                    _clip(inputs, product[row], state[row], outputs, TOP if t < lengths[clip] else ZERO)
