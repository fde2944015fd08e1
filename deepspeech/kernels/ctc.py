"""The CTC loss (Graves et al., 2006), with label 0 as the blank.

Both kernels run one recursion twice, the second time over the reversed frames and target, and store
the target_lengths' scores only: the blank's share of a frame is what the target_lengths leave. Scores add up in
float64, so long clips lose no precision, while each log-sum's small correction is float32.
"""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from deepspeech.kernels import ctc_cpu
from deepspeech.kernels.trust import agrees

MAX_TRITON_LETTERS = 2048


def ctc_reference(log_probs: Tensor, targets: Tensor, frames: Tensor, target_lengths: Tensor) -> Tensor:
    """What `ctc_loss` computes, by PyTorch's own loss."""
    loss = torch.nn.functional.ctc_loss(
        log_probs.transpose(0, 1), targets, frames, target_lengths, reduction="none", zero_infinity=True
    )
    inside = torch.arange(targets.shape[1], device=targets.device)[1:] < target_lengths[:, None]
    repeats = ((targets[:, 1:] == targets[:, :-1]) & inside).sum(1)
    return loss.masked_fill(target_lengths + repeats > frames, torch.inf)


def ctc_loss(
    log_probs: Tensor,  # [batch, frames, labels], the output of a log-softmax
    targets: Tensor,  # [batch, longest], padded with anything
    frames: Tensor,  # [batch]
    target_lengths: Tensor,  # [batch]
    kernels: ModuleType | None = None,
) -> Tensor:
    """Each clip's negative log-likelihood. A target too long for its frames gives infinity, and no gradient."""
    kernels = kernels or best_kernels(log_probs.device, targets.shape[1])
    if kernels is None:
        return ctc_reference(log_probs.float(), targets, frames, target_lengths)
    tensors = (log_probs.float(), targets, frames, target_lengths)
    with torch.cuda.device_of(log_probs):
        return _Loss.apply(*(tensor.contiguous() for tensor in tensors), kernels)


def best_kernels(device: torch.device, target_lengths: int) -> ModuleType | None:
    if device.type == "cpu":
        return ctc_cpu
    if (
        device.type == "cuda"
        and target_lengths < MAX_TRITON_LETTERS
        and triton_is_trusted(device, target_lengths.bit_length())
    ):
        return _triton()
    return None


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, log_probs: Tensor, targets: Tensor, frames: Tensor, target_lengths: Tensor, kernels: ModuleType
    ) -> Tensor:
        batch, steps, _ = log_probs.shape
        scores = log_probs.new_empty((batch, 2, steps, targets.shape[1] + 1), dtype=torch.float64)
        totals = log_probs.new_empty(batch, dtype=torch.float64)
        kernels.forward(log_probs, targets, frames, target_lengths, scores, totals)
        ctx.save_for_backward(log_probs, targets, frames, target_lengths, scores, totals)
        ctx.kernels = kernels
        return -totals.float()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        grad = torch.zeros_like(ctx.saved_tensors[0])
        ctx.kernels.backward(*ctx.saved_tensors, grads[0].contiguous(), grad)
        return grad, None, None, None, None


def _triton() -> ModuleType:
    return import_module("deepspeech.kernels.ctc_triton")


@cache
def triton_is_trusted(device: torch.device, bits: int) -> bool:
    """Try the kernel variant for targets of under 2**bits labels, on a full, a short and an empty one."""
    longest, generator = max((1 << bits) - 1, 1), torch.Generator().manual_seed(0)
    logits = torch.randn(3, 2 * longest + 3, 7, generator=generator).to(device)
    targets = torch.randint(1, 7, (3, longest), generator=generator).to(device)
    frames = torch.tensor([2 * longest + 3, longest + 1, 2], device=device)
    target_lengths = torch.tensor([longest, longest // 2, 0], device=device)

    def run(fast: bool) -> list[Tensor]:
        with torch.inference_mode(False), torch.enable_grad():
            leaf = logits.double().requires_grad_()
            arguments = (leaf.log_softmax(-1), targets, frames, target_lengths)
            loss = ctc_loss(*arguments, _triton()) if fast else ctc_reference(*arguments)
            return [loss, *torch.autograd.grad(loss.sum(), leaf)]

    return agrees("The Triton CTC loss", lambda: run(True), lambda: run(False), bound=1e-3)
