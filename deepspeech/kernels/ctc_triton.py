"""CTC in Triton. Lengths stay on the device, and no program waits for another."""

import triton
import triton.language as tl
from torch import Tensor

NEVER = tl.constexpr(-1e30)  # a log-probability; finite, so that differences are never NaN
SIZES = ["steps", "labels", "longest"]


def _shape(log_probs: Tensor, targets: Tensor) -> dict[str, int]:
    width = max(1 << targets.shape[1].bit_length(), 32)
    sizes = dict(zip(SIZES, (*log_probs.shape[1:], targets.shape[1]), strict=True))
    return {**sizes, "WIDTH": width, "num_warps": min(max(width // 64, 1), 8)}


def forward(log_probs: Tensor, targets: Tensor, *others: Tensor) -> None:
    recurse[len(log_probs), 2](log_probs, targets, *others, **_shape(log_probs, targets))


def backward(log_probs: Tensor, targets: Tensor, *others: Tensor) -> None:
    spread[(log_probs.shape[0] * log_probs.shape[1],)](log_probs, targets, *others, **_shape(log_probs, targets))


@triton.jit
def _log_add(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return tl.where(a > b, a, b) + tl.log(1 + tl.exp(-tl.abs(a - b).to(tl.float32)))


@triton.jit
def _load_floored(pointer: tl.tensor, mask: tl.tensor) -> tl.tensor:
    value = tl.load(pointer, mask, NEVER)
    return tl.where(value < NEVER, NEVER, value)


@triton.jit(do_not_specialize=SIZES)
def recurse(
    log_probs: tl.tensor,
    targets: tl.tensor,
    frames: tl.tensor,
    target_lengths: tl.tensor,
    scores: tl.tensor,
    totals: tl.tensor,
    steps: int,
    labels: int,
    longest: int,
    WIDTH: tl.constexpr,
) -> None:
    """One clip in one direction. Lane i holds letter i and the blank before it."""
    clip, reverse = tl.program_id(0).to(tl.int64), tl.program_id(1)
    length, count = tl.minimum(tl.load(frames + clip), steps), tl.minimum(tl.load(target_lengths + clip), longest)
    i = tl.arange(0, WIDTH)
    real, left = i < count, tl.maximum(i - 1, 0)
    label = tl.load(targets + clip * longest + tl.where(reverse == 1, count - 1 - i, i), real, 0)
    repeated = label == tl.gather(label, left, 0)
    non_blank = tl.full([WIDTH], NEVER, tl.float64)
    gaps = tl.where(i == 0, 0.0, non_blank)
    merged = gaps
    t, direction = tl.where(reverse == 1, length - 1, 0), 1 - 2 * reverse
    row = log_probs + (clip * steps + t) * labels
    emitted, pause = _load_floored(row + label, i < tl.where(length > 0, count, 0)), _load_floored(row, length > 0)
    left_to_do = length
    while left_to_do > 0:
        left_to_do -= 1
        row += direction * labels  # fetched a frame early, so that the wait for memory overlaps the arithmetic
        next_emitted = _load_floored(row + label, i < tl.where(left_to_do > 0, count, 0))
        next_pause = _load_floored(row, left_to_do > 0)
        reached = _log_add(non_blank, tl.where(repeated, gaps, merged))
        tl.store(scores + ((2 * clip + reverse) * steps + t) * (longest + 1) + i, reached, real)
        gaps, non_blank = merged + pause, reached + emitted
        merged = _log_add(gaps, tl.where(i > 0, tl.gather(non_blank, left, 0), NEVER))
        emitted, pause = next_emitted, next_pause
        t += direction
    total = tl.sum(tl.where(i == count, merged, 0.0))
    tl.store(totals + clip, tl.where(total < NEVER / 2, -float("inf"), total), reverse == 0)


@triton.jit(do_not_specialize=SIZES)
def spread(
    log_probs: tl.tensor,
    targets: tl.tensor,
    frames: tl.tensor,
    target_lengths: tl.tensor,
    scores: tl.tensor,
    totals: tl.tensor,
    upstream: tl.tensor,
    grad: tl.tensor,
    steps: int,
    labels: int,
    longest: int,
    WIDTH: tl.constexpr,
) -> None:
    """One frame of one clip: add each letter's share of all paths to its label's gradient."""
    frame = tl.program_id(0).to(tl.int64)
    clip, t = frame // steps, frame % steps
    count, total = tl.minimum(tl.load(target_lengths + clip), longest), tl.load(totals + clip)
    if (t < tl.load(frames + clip)) & (total != -float("inf")):
        i = tl.arange(0, WIDTH)
        real = i < count
        label = tl.load(targets + clip * longest + i, real, 0)
        ahead = scores + (2 * clip * steps + t) * (longest + 1)
        both = tl.load(ahead + i, real, NEVER) + tl.load(ahead + steps * (longest + 1) + count - 1 - i, real, NEVER)
        shares = tl.exp((both + _load_floored(log_probs + frame * labels + label, real) - total).to(tl.float32))
        scale = -tl.load(upstream + clip)
        tl.atomic_add(grad + frame * labels + label, scale * shares, real & (shares > 1e-12), sem="relaxed")
        tl.store(grad + frame * labels, scale * (1 - tl.sum(shares)))
