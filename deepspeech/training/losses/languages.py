"""Several languages in one output layer, which holds each one's alphabet in turn."""

from collections.abc import Sequence

import torch
from torch import Tensor

IMPOSSIBLE = -1e4  # a logit


class OwnOutputs:
    def __init__(self, alphabet_sizes: Sequence[int]) -> None:
        sizes, places = torch.tensor(alphabet_sizes)[:, None], torch.arange(max(alphabet_sizes))
        self._columns = torch.where(places < sizes, sizes.cumsum(0) - sizes + places, -1)

    def __call__(self, logits: Tensor, languages: Sequence[int]) -> Tensor:
        """Each clip's logits for its own language's labels, filled out to the largest alphabet."""
        columns = self._columns[list(languages)].to(logits.device, non_blocking=True)[:, None]
        chosen = logits.gather(2, columns.clamp_min(0).expand(-1, logits.shape[1], -1))
        return chosen.masked_fill(columns < 0, IMPOSSIBLE)
