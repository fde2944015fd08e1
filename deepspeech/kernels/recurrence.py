"""The clipped-ReLU recurrence h[t] = g(x[t] + h[t-1] W), as one operation with its own backward pass."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

from deepspeech.kernels import scan_cpu
from deepspeech.kernels.scan import CLIP, Scan, scan_products
from deepspeech.kernels.trust import agrees

Scanner = Callable[[Scan], Tensor]


def recur_reference(x: Tensor, weights: Tensor, lengths: Tensor, ahead: int, initial: Tensor) -> Tensor:
    """What `recur` computes, written plainly."""
    steps, blocks = x.shape[1:3]
    columns = []
    for block in range(blocks):
        state, states = initial[:, block], {}
        for t in range(steps) if block < ahead else reversed(range(steps)):
            state = torch.nn.functional.hardtanh(x[:, t, block] + state @ weights[block], 0, CLIP)
            states[t] = state = state * (t < lengths)[:, None]
        columns.append(torch.stack([states[t] for t in range(steps)], 1))
    return torch.stack(columns, 2)


def recur(
    x: Tensor,  # [batch, steps, blocks, units]
    weights: Tensor,  # [blocks, units, units]
    lengths: Tensor,  # [batch]
    ahead: int,
    initial: Tensor | None = None,  # [batch, blocks, units]
    scanner: Scanner | None = None,
) -> Tensor:
    """The states, shaped like `x` and zero past each length. The first `ahead` blocks run forward, the rest backward.

    A block's final state is its last step, or its first if it runs backward.
    """
    if initial is None:
        initial = torch.zeros_like(x[:, 0])
    with torch.autocast(x.device.type, enabled=False):
        return _Recurrence.apply(x, weights, initial, lengths, ahead, scanner or _best_scanner(x))


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weights: Tensor, initial: Tensor, lengths: Tensor, ahead: int, scanner: Scanner
    ) -> Tensor:
        states = scanner(Scan(x, weights, initial, lengths, ahead))
        ctx.save_for_backward(states, weights, initial, lengths)
        ctx.ahead, ctx.scanner = ahead, scanner
        return states

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (states, weights, initial, lengths), ahead = ctx.saved_tensors, ctx.ahead
        grad = ctx.scanner(Scan(grads[0], weights.mT, torch.zeros_like(initial), lengths, ahead, states))
        weights_grad = [
            _weights_grad(states[:, :, blocks], grad[:, :, blocks], initial[:, blocks], rising)
            for blocks, rising in ((slice(ahead), True), (slice(ahead, None), False))
            if len(weights[blocks])
        ]
        initial_grad = None
        if ctx.needs_input_grad[2]:
            first = torch.cat([grad[:, 0, :ahead], grad[:, -1, ahead:]], 1)
            initial_grad = torch.einsum("bkj,kij->bki", first, weights.to(first.dtype))
        return grad, torch.cat(weights_grad), initial_grad, None, None, None


def _weights_grad(states: Tensor, grad: Tensor, initial: Tensor, rising: bool) -> Tensor:
    """The sum over clips and steps of (the state before)' (the gradient), for blocks that run one way.

    With all clips' steps in one run of rows, the state before is the neighbouring row, and nothing is
    copied. That is wrong only at a clip's first step, which a second, small product puts right.
    """
    earlier, later = (slice(-1), slice(1, None)) if rising else (slice(1, None), slice(-1))
    first, last = (0, -1) if rising else (-1, 0)
    correction = initial.to(states.dtype, copy=True)
    correction[later] -= states[earlier, last]
    total = correction.permute(1, 2, 0) @ grad[:, first].transpose(0, 1)
    before, after = states.flatten(0, 1)[earlier].permute(1, 2, 0), grad.flatten(0, 1)[later].transpose(0, 1)
    if not states.is_cpu:
        return total.baddbmm_(before, after)
    for block in range(len(total)):  # the CPU's batched product would copy both operands
        total[block].addmm_(before[block], after[block])
    return total


def _best_scanner(x: Tensor) -> Scanner:
    if x.is_cuda and triton_is_trusted(x.device, x.dtype, *x.shape[2:]):
        return _scan_triton
    return scan_cpu.scan_cpu if x.is_cpu and scan_cpu.suits(x) else scan_products


def _scan_triton(scan: Scan) -> Tensor:
    from deepspeech.kernels.scan_triton import scan_triton

    with torch.cuda.device_of(scan.x):
        return scan_triton(scan)


@cache
def triton_is_trusted(device: torch.device, dtype: torch.dtype, blocks: int, units: int) -> bool:
    """Try both passes of each kernel variant that this layer can launch."""
    generator = torch.Generator().manual_seed(0)

    def noise(*shape: int) -> Tensor:
        return torch.randn(shape, generator=generator).to(device, dtype)

    cases = []
    for batch in (3, 21, 70):
        x, lengths = 8 * noise(batch, 7, blocks, units), torch.arange(batch, device=device) * 3 % 8
        weights = noise(blocks, units, units) / units**0.5
        forward = Scan(x, weights, noise(batch, blocks, units), lengths, (blocks + 1) // 2)
        cases += [forward, forward._replace(gate=scan_products(forward))]
    return agrees(
        "The Triton recurrence",
        lambda: [_scan_triton(case) for case in cases],
        lambda: [scan_products(case) for case in cases],
        bound=2e-3 if dtype == torch.float32 else 2e-2,
    )
