"""The dense layers' nonlinearities. All but the clipped ReLU reduce each group of inputs to one output."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from deepspeech.kernels.clip import clip_

CLIPPED = "clipped"


def _pnorm(groups: Tensor) -> Tensor:
    return (groups.square().sum(-2) + 1e-12).sqrt()  # p = 2; the constant keeps the gradient finite at zero


# [..., group, width] -> [..., width] (Goodfellow et al., 2013; Zhang et al., 2014)
REDUCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "maxout": lambda groups: groups.amax(-2),
    "soft_maxout": lambda groups: groups.logsumexp(-2),
    "pnorm": _pnorm,
}


@dataclass(frozen=True)
class Unit:
    name: str
    group: int

    def __post_init__(self) -> None:
        if self.name != CLIPPED and self.name not in REDUCTIONS:
            raise ValueError(f"unit must be {CLIPPED}, {', '.join(REDUCTIONS)}, not {self.name!r}")

    def inputs(self, width: int) -> int:
        return width if self.name == CLIPPED else width * self.group

    def __call__(self, x: Tensor, dropout: float = 0.0) -> Tensor:
        if self.name == CLIPPED:
            return clip_(x, dropout)
        y = REDUCTIONS[self.name](x.unflatten(-1, (self.group, -1)))
        # These have no ceiling, so a frame whose mean square is over 1 is scaled back to it.
        y = y * torch.rsqrt(y.square().mean(-1, keepdim=True).clamp_min(1))
        return (F.dropout(y, dropout) if dropout else y).to(x.dtype)
