"""`tandem`: `compact`'s blocks on the states of a frozen, pretrained encoder."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from deepspeech.errors import InputError
from deepspeech.folder.encoders import Encoder
from deepspeech.model.compact import Stacked
from deepspeech.model.front_end import FrontEnd
from deepspeech.model.units import CLIPPED, Unit
from deepspeech.model.whisper import Whisper

# By the model_type in an encoder's config.json. Each gives a state every 20 ms.
ENCODERS: dict[str, Callable[[Encoder, int | None], FrontEnd]] = {"whisper": Whisper}
CHANNEL_DROPOUT, STATE_DROPOUT = 0.1, 0.05  # they vary states that a cache would repeat


def front_end_for(pretrained: Encoder) -> Callable[[Encoder, int | None], FrontEnd]:
    if (kind := pretrained.config.get("model_type")) not in ENCODERS:
        raise InputError(f"{pretrained.name}: it is a {kind} model; an encoder must be {' or '.join(ENCODERS)}")
    return ENCODERS[kind]


class Tandem(Stacked):
    stride, margin = 2, 0

    def __init__(
        self,
        labels: int,
        encoder: str = "openai/whisper-base",
        adapters: int | None = None,
        width: int = 256,
        depth: int = 4,
        units: int = 64,
        dropout: float = 0.1,
        unit: str = CLIPPED,
        group: int = 2,
    ) -> None:
        super().__init__()
        pretrained = Encoder.find(encoder)
        self.front_end, self._drops = front_end_for(pretrained)(pretrained, adapters), dropout > 0
        self.stack(self.stride * self.front_end.width, labels, width, depth, units, dropout, Unit(unit, group))

    def front(self, states: Tensor, lengths: Tensor) -> Tensor:
        x = F.layer_norm(self.adapted(states), states.shape[2:])
        if self.training and self._drops:
            x = x * F.dropout(torch.ones_like(x[:, :1]), CHANNEL_DROPOUT)
            x = x * F.dropout(torch.ones_like(x[..., :1]), STATE_DROPOUT)
        x = F.pad(x, (0, 0, 0, 1))
        return self.project(torch.cat([x[:, :-1:2], x[:, 1::2]], 2))
