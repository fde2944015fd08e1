"""Optimizers and their schedules. Each recipe's fields are its settings in conf/optimizer."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from deepspeech.folder.encoders import ADAPTER
from deepspeech.kernels.devices import has_fast_bfloat16

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al., 2024
NEWTON_SCHULZ_STEPS = 5
ENDS = ("embedding", "head")  # layers that are not hidden


@dataclass
class Recipe:
    lr: float = 1e-3
    warmup_steps: int = 60

    def build(self, network: nn.Module) -> list[torch.optim.Optimizer]:
        """Optimizers whose groups may have a `scale` for the learning rate."""
        raise NotImplementedError

    def decay(self, progress: float, epoch: int) -> float:
        raise NotImplementedError

    def learning_rate(self, step: int, progress: float, epoch: int) -> float:
        return self.lr * min((step + 1) / max(self.warmup_steps, 1), 1) * self.decay(progress, epoch)


@dataclass
class Nesterov(Recipe):
    """The published recipe: the learning rate is cut by a constant factor each epoch."""

    momentum: float = 0.99
    anneal: float = 0.97

    def build(self, network: nn.Module) -> list[torch.optim.Optimizer]:
        return [torch.optim.SGD(_trained(network).values(), self.lr, self.momentum, nesterov=True, fused=True)]

    def decay(self, progress: float, epoch: int) -> float:
        return self.anneal**epoch


@dataclass
class AdamW(Recipe):
    weight_decay: float = 0.1
    recurrent_scale: float = 0.3  # of the learning rate: a change to these matrices compounds over time
    adapter_scale: float = 0.5  # likewise, for a pretrained encoder's adapters
    cooldown: float = 0.7  # the last share of the run, over which the learning rate falls linearly to zero

    def build(self, network: nn.Module) -> list[torch.optim.Optimizer]:
        return [self._adamw(_trained(network))]

    def decay(self, progress: float, epoch: int) -> float:
        return min(max(1 - progress, 0) / max(self.cooldown, 1e-9), 1)

    def _groups(self, parameters: dict[str, nn.Parameter]) -> list[dict[str, Any]]:
        groups = defaultdict(list)
        for name, parameter in parameters.items():
            scale = self.recurrent_scale if name.endswith("recurrent") else self.adapter_scale if ADAPTER in name else 1
            groups[scale, self.weight_decay * (parameter.dim() > 1)].append(parameter)
        return [{"params": members, "scale": key[0], "weight_decay": key[1]} for key, members in groups.items()]

    def _adamw(self, parameters: dict[str, nn.Parameter]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self._groups(parameters), self.lr, (0.9, 0.98), fused=True)


@dataclass
class Muon(AdamW):
    """Orthogonalized momentum for the hidden matrices, and AdamW for the rest."""

    momentum: float = 0.95

    def build(self, network: nn.Module) -> list[torch.optim.Optimizer]:
        rest = _trained(network)
        hidden = [name for name, p in rest.items() if p.dim() > 1 and p.shape[1] > 1 and not name.startswith(ENDS)]
        matrices = {name: rest.pop(name) for name in hidden}
        optimizers = (
            [BatchedMuon(self._groups(matrices), {"lr": self.lr, "momentum": self.momentum})] if matrices else []
        )
        return [*optimizers, *([self._adamw(rest)] if rest else [])]


OPTIMIZERS: dict[str, type[Recipe]] = {"muon": Muon, "adamw": AdamW, "nesterov": Nesterov}


def update(optimizers: list[torch.optim.Optimizer], learning_rate: float) -> None:
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = learning_rate * group.get("scale", 1.0)
        optimizer.step()


def _trained(network: nn.Module) -> dict[str, nn.Parameter]:
    return {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}


class BatchedMuon(torch.optim.Optimizer):
    """torch.optim.Muon takes plain matrices one by one. This takes stacks and filters too, batched by shape."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for parameter in group["params"]:
                by_shape[parameter.shape].append(parameter)
            for parameters in by_shape.values():
                self._update(parameters, group["lr"], group["momentum"], group["weight_decay"])

    def _update(self, parameters: list[Tensor], lr: float, momentum: float, weight_decay: float) -> None:
        first = parameters[0]
        if not self.state[first]:
            for parameter in parameters:
                self.state[parameter]["momentum"] = torch.zeros_like(parameter)
        grads: list[Any] = [parameter.grad for parameter in parameters]
        averages = [self.state[parameter]["momentum"] for parameter in parameters]
        torch._foreach_lerp_(averages, grads, 1 - momentum)
        torch._foreach_lerp_(grads, averages, momentum)  # Nesterov's look-ahead
        dtype = torch.bfloat16 if has_fast_bfloat16(first.device) else torch.float32
        stack = first.new_empty((len(parameters), *first.shape), dtype=dtype)
        torch._foreach_copy_(stack.unbind(), grads)
        matrices = stack.flatten(0, 1) if first.dim() == 3 else stack.flatten(2)
        torch._foreach_copy_(grads, orthogonalized(matrices).view_as(stack).unbind())
        torch._foreach_mul_(parameters, 1 - lr * weight_decay)
        # This scale gives the update AdamW's typical size, so that one learning rate serves both.
        torch._foreach_add_(parameters, grads, alpha=-lr * 0.2 * max(matrices.shape[1:]) ** 0.5)


def orthogonalized(x: Tensor) -> Tensor:
    """[stack, rows, columns], with every singular value brought near 1."""
    a, b, c = NEWTON_SCHULZ
    tall = x.shape[1] > x.shape[2]
    x = x / torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True).clamp_min(1e-12)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x.mT @ x if tall else x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        x = x @ polynomial if tall else polynomial @ x
    return x
