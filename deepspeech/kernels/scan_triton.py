"""The scan in Triton. No program ever waits for another, so none can hang.

A block of up to 128 units is one launch: each program keeps its weights on chip and loops over time.
A wider block is one fused launch a step, which a CUDA graph replays with no host in between.
"""

import triton
import triton.language as tl
from torch import Tensor

from deepspeech.kernels.scan import CLIP, Scan

ROWS = 16  # the fewest that a tensor-core product takes
RESIDENT_UNITS = 128
STEP_COLUMNS, STEP_DEPTH = 32, 128
TOP = tl.constexpr(CLIP)


def scan_triton(scan: Scan) -> Tensor:
    x, weights, initial, lengths, ahead, gate = scan
    batch, steps, blocks, units = x.shape
    x, out = x.contiguous(), x.new_empty(x.shape)
    weights, initial = weights.to(x.dtype).contiguous(), initial.to(x.dtype).contiguous()
    arguments = (x, weights, initial, lengths.contiguous(), x if gate is None else gate, out, batch, steps, ahead)
    shape = {"BLOCKS": blocks, "UNITS": units, "BACKWARD": gate is not None}
    if units <= RESIDENT_UNITS:
        columns = max(triton.next_power_of_2(units), 16)
        resident[blocks, triton.cdiv(batch, ROWS)](*arguments, **shape, ROWS=ROWS, COLUMNS=columns)
    else:
        rows = min(max(triton.next_power_of_2(batch), ROWS), 64)
        grid = (blocks, triton.cdiv(batch, rows), triton.cdiv(units, STEP_COLUMNS))
        for step in range(steps):
            one_step[grid](*arguments, step, **shape, ROWS=rows, COLUMNS=STEP_COLUMNS, DEPTH=STEP_DEPTH)
    return out


@triton.jit
def _activate(total: tl.tensor, gate: tl.tensor, inside: tl.tensor, BACKWARD: tl.constexpr) -> tl.tensor:
    if BACKWARD:
        state = tl.where((gate > 0) & (gate < TOP), total, 0.0)
    else:
        state = tl.where(inside, tl.clamp(total, 0.0, TOP, propagate_nan=tl.PropagateNan.ALL), 0.0)
    return state


@triton.jit(do_not_specialize=["batch", "steps", "ahead"])
def resident(
    x: tl.tensor,
    weights: tl.tensor,
    initial: tl.tensor,
    lengths: tl.tensor,
    gate: tl.tensor,
    out: tl.tensor,
    batch: int,
    steps: int,
    ahead: int,
    BLOCKS: tl.constexpr,
    UNITS: tl.constexpr,
    BACKWARD: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    block = tl.program_id(0)
    clip = (tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]).to(tl.int64)
    unit, source = tl.arange(0, COLUMNS)[None, :], tl.arange(0, COLUMNS)[:, None]
    real = (clip < batch) & (unit < UNITS)
    matrix = tl.load(weights + (block * UNITS + source) * UNITS + unit, (source < UNITS) & (unit < UNITS), 0.0)
    state = tl.load(initial + (clip * BLOCKS + block) * UNITS + unit, real, 0.0)
    length = tl.load(lengths + clip, clip < batch, 0)
    rising = (block < ahead) != BACKWARD
    t, direction = tl.where(rising, 0, steps - 1), tl.where(rising, 1, -1)
    at = ((clip * steps + t) * BLOCKS + block) * UNITS + unit
    inputs, gates = tl.load(x + at, real, 0.0), tl.load(gate + at, real, 0.0)
    step = 0
    while step < steps:
        # The next step's operands are fetched first, so that the wait for memory overlaps the product.
        following = at + direction * (BLOCKS * UNITS)
        more = (clip < tl.where(step + 1 < steps, batch, 0)) & (unit < UNITS)
        next_inputs, next_gates = tl.load(x + following, more, 0.0), tl.load(gate + following, more, 0.0)
        total = tl.dot(state, matrix, inputs.to(tl.float32), input_precision="ieee")
        state = _activate(total, gates.to(tl.float32), t < length, BACKWARD).to(matrix.dtype)
        tl.store(out + at, state, real)
        at, inputs, gates = following, next_inputs, next_gates
        t += direction
        step += 1


@triton.jit(do_not_specialize=["batch", "steps", "ahead", "step"])
def one_step(
    x: tl.tensor,
    weights: tl.tensor,
    initial: tl.tensor,
    lengths: tl.tensor,
    gate: tl.tensor,
    out: tl.tensor,
    batch: int,
    steps: int,
    ahead: int,
    step: int,
    BLOCKS: tl.constexpr,
    UNITS: tl.constexpr,
    BACKWARD: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    block = tl.program_id(0)
    clip = (tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]).to(tl.int64)
    unit = tl.program_id(2) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    real = (clip < batch) & (unit < UNITS)
    rising = (block < ahead) != BACKWARD
    t = tl.where(rising, step, steps - 1 - step)
    row = ((clip * steps + t) * BLOCKS + block) * UNITS
    if step == 0:
        previous = initial + (clip * BLOCKS + block) * UNITS
    else:
        previous = out + row - tl.where(rising, 1, -1) * (BLOCKS * UNITS)
    total = tl.load(x + row + unit, real, 0.0).to(tl.float32)
    for start in range(0, UNITS, DEPTH):
        source = start + tl.arange(0, DEPTH)
        state = tl.load(previous + source[None, :], (clip < batch) & (source[None, :] < UNITS), 0.0)
        inside = (source[:, None] < UNITS) & (unit < UNITS)
        matrix = tl.load(weights + (block * UNITS + source[:, None]) * UNITS + unit, inside, 0.0)
        total = tl.dot(state, matrix, total, input_precision="ieee")
    gates, length = tl.load(gate + row + unit, real, 0.0), tl.load(lengths + clip, clip < batch, 0)
    tl.store(out + row + unit, _activate(total, gates.to(tl.float32), t < length, BACKWARD), real)
