"""The parts that the networks share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from deepspeech.kernels.recurrence import recur

# (x [batch, steps, blocks, units], weights) -> states. The first half of the blocks runs forward in time.
# Export and the two-device split each bring their own.
Recurrence = Callable[[Tensor, Tensor], Tensor]


def both_ways(steps: Tensor) -> Recurrence:
    return lambda x, weights: recur(x, weights, steps, len(weights) // 2)


def recurrent_weights(blocks: int, units: int) -> nn.Parameter:
    """Half of each state carries over at first, which is stable and remembers a few steps."""
    return nn.Parameter(0.5 * torch.eye(units) + torch.randn(blocks, units, units) * (0.3 / units**0.5))


def zeroed(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def dropped(x: Tensor, rate: float) -> Tensor:
    """Dropout. On a CPU, PyTorch's draws a number for each value, which is a seventh of a step; this takes a byte."""
    if not rate or not x.is_cpu:
        return nn.functional.dropout(x, rate) if rate else x
    words, least = torch.empty(x.numel() // 8 + 1, dtype=torch.int64), min(round(256 * rate), 255)
    kept = words.random_(-(2**63), None).view(torch.uint8)[: x.numel()].view(x.shape) >= least
    return x * (kept.to(x.dtype) * (256 / (256 - least)))
