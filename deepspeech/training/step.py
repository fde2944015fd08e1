"""One update of the weights, from features to optimizer, on one device or many."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from deepspeech.kernels.devices import keep_freed_memory
from deepspeech.model.network import Network
from deepspeech.training.config import Trainer
from deepspeech.training.graphs import Graphed
from deepspeech.training.losses import CTC, Loss
from deepspeech.training.objective import Objective
from deepspeech.training.optimizers import Recipe, update
from deepspeech.training.parallel.world import World


class Step:
    def __init__(self, network: Network, recipe: Recipe, trainer: Trainer, world: World) -> None:
        keep_freed_memory()
        self.objective, self.optimizers = Objective(network, world, trainer), recipe.build(network)
        self._parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._clip_norm, self._world = trainer.clip_norm, world
        self._module: nn.Module = self.objective
        self.gradients: Callable[..., Tensor] = self._gradients
        self._statistics = [x for name, x in network.named_buffers() if name in network.state_dict()]
        if world.size > 1 and world.split == 1:
            # It warns of the first convolution's gradient, whose stride differs only along an axis of length 1.
            warnings.filterwarnings("ignore", "Grad strides do not match")
            # Only running statistics need sending at each step, and not a frozen encoder's weights.
            self._module = DistributedDataParallel(self.objective, broadcast_buffers=bool(self._statistics))
        elif world.size == 1 and world.device.type == "cuda" and trainer.cuda_graphs:
            grads = [torch.zeros_like(parameter) for parameter in self._parameters]
            for parameter, grad in zip(self._parameters, grads, strict=True):
                parameter.grad = grad
            self.gradients = Graphed(self._gradients, grads)

    def _gradients(
        self, inputs: Tensor, lengths: Tensor, targets: Tensor, target_lengths: Tensor, scale: Tensor, loss: Loss = CTC
    ) -> Tensor:
        for optimizer in self.optimizers:
            optimizer.zero_grad(set_to_none=not isinstance(self.gradients, Graphed))
        losses = self._module(inputs, lengths, targets, target_lengths, loss)
        # DistributedDataParallel takes the mean over processes, and the sum is wanted.
        (losses.sum() * scale * self._world.size).backward()
        if self._world.split > 1:
            self._average()
        return losses.detach()

    def _average(self) -> None:
        """DistributedDataParallel would do this during the backward pass, beside the pair's own exchanges. NCCL can
        deadlock when two groups are in use at once."""
        for parameter in self._parameters:
            parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
        tensors: list[Any] = [*(parameter.grad for parameter in self._parameters), *self._statistics]
        total = torch.cat([tensor.flatten() for tensor in tensors])
        torch.distributed.all_reduce(total)
        for tensor, mean in zip(tensors, (total / self._world.size).split([x.numel() for x in tensors]), strict=True):
            tensor.copy_(mean.view_as(tensor))

    def __call__(
        self,
        inputs: Tensor,
        lengths: Tensor,
        targets: Tensor,
        target_lengths: Tensor,
        total_labels: int,
        learning_rate: float,
        loss: Loss = CTC,
    ) -> tuple[Tensor, float]:
        """Descend the loss per character of the batch that all processes hold together.

        Returns this process's losses and the gradient's norm. If that is not finite, no weight changes.
        """
        scale = torch.full((), 1 / total_labels, device=inputs.device)
        tensors = (inputs, lengths, targets, target_lengths, scale)
        losses = self.gradients(*tensors) if loss is CTC else self._gradients(*tensors, loss)  # a graph takes tensors
        grads: list[Any] = [parameter.grad for parameter in self._parameters]
        norm = nn.utils.get_total_norm(grads, foreach=True).item()
        if self._world.add_up([not (math.isfinite(norm) and losses.isfinite().all())])[0]:
            return losses, math.nan
        if norm > self._clip_norm:
            torch._foreach_mul_(grads, self._clip_norm / norm)
        update(self.optimizers, learning_rate)
        return losses, norm
