"""What training minimizes: CTC, with a teacher's term and expected word errors where they are asked for."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from deepspeech.kernels.ctc import ctc_loss
from deepspeech.model.network import Network
from deepspeech.train.time_split import split_logits
from deepspeech.train.world import World

IMPOSSIBLE = -1e4  # a logit


class Extras(NamedTuple):
    """What a batch brings beyond plain CTC."""

    columns: Tensor | None = None  # [batch, labels]: each clip's own language's outputs; -1 past its alphabet
    # Each gives every clip's loss from the log-probabilities and their lengths, and takes its weight from CTC's.
    terms: Sequence[tuple[float, Callable[[Tensor, Tensor], Tensor]]] = ()


PLAIN = Extras()


def own_language(logits: Tensor, columns: Tensor | None) -> Tensor:
    if columns is None:
        return logits
    chosen = logits.gather(2, columns.clamp_min(0)[:, None].expand(-1, logits.shape[1], -1))
    return chosen.masked_fill(columns[:, None] < 0, IMPOSSIBLE)


class Objective(nn.Module):
    """Each clip's loss."""

    def __init__(self, network: Network, world: World, bfloat16: bool) -> None:
        super().__init__()
        self.network, self._world, self._bfloat16 = network, world, bfloat16

    def autocast(self) -> Any:
        return torch.autocast(self._world.device.type, torch.bfloat16, self._bfloat16, cache_enabled=False)

    def forward(
        self, features: Tensor, frames: Tensor, targets: Tensor, letters: Tensor, extras: Extras = PLAIN
    ) -> Tensor:
        network, pair = self.network, self._world.pair
        with self.autocast():
            logits = network(features, frames) if pair is None else split_logits(network, features, frames, pair)
        log_probs, lengths = own_language(logits.float(), extras.columns).log_softmax(-1), network.output_frames(frames)
        losses = ctc_loss(log_probs, targets, lengths, letters)
        if extras.terms:
            share = 1 - sum(weight for weight, _ in extras.terms)
            losses = sum((weight * term(log_probs, lengths) for weight, term in extras.terms), share * losses)
        return losses
