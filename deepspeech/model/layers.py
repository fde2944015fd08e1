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
