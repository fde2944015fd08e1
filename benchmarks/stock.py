"""The baseline: our two networks, built from stock PyTorch parts only."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class BiRNN(nn.Module):
    """`nn.RNN` with plain ReLU, as one dense recurrence or one for each block."""

    def __init__(self, width: int, units: int, packed: bool) -> None:
        super().__init__()
        self.packed = packed
        self.blocks = nn.ModuleList(
            nn.RNN(width, units, nonlinearity="relu", bidirectional=True, batch_first=True)
            for _ in range(width // units)
        )

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        if not self.packed:  # faster on some devices, although the backward direction then starts in the padding
            return torch.cat([block(x)[0] for block in self.blocks], 2)
        packed = pack_padded_sequence(x, lengths, batch_first=True)
        return torch.cat(
            [pad_packed_sequence(block(packed)[0], True, total_length=x.shape[1])[0] for block in self.blocks], 2
        )


def clipped() -> nn.Module:
    return nn.Hardtanh(0, 20, inplace=True)


class Compact(nn.Module):
    def __init__(self, labels: int, units: int, packed: bool, width: int = 256) -> None:
        super().__init__()
        shapes = ((1, 16, 2), (16, 16, 1), (16, 32, 2))
        layers = (layer for i, o, stride in shapes for layer in (nn.Conv2d(i, o, 3, stride, 1), clipped()))
        self.front, self.project = nn.Sequential(*layers).to(memory_format=torch.channels_last), nn.Linear(640, width)
        self.blocks = nn.ModuleList(
            nn.ModuleList(
                [
                    nn.LayerNorm(width),
                    BiRNN(width, units, packed),
                    nn.Linear(2 * width, width),
                    nn.Sequential(
                        nn.LayerNorm(width), nn.Linear(width, 2 * width), clipped(), nn.Linear(2 * width, width)
                    ),
                ]
            )
            for _ in range(6)
        )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * labels))

    def forward(self, features: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        x, steps = self.project(self.front(features[:, None]).permute(0, 2, 3, 1).flatten(2)), (frames + 3) // 4
        for norm, rnn, output, dense in self.blocks:
            x = x + output(rnn(norm(x), steps))
            x = x + dense(x)
        return self.head(x).unflatten(2, (2, -1)).flatten(1, 2), 2 * steps


class Paper(nn.Module):
    """As `torchaudio.models.DeepSpeech`, where the RNN holds the fourth layer's weights, once for each direction."""

    def __init__(self, labels: int, units: int, packed: bool, width: int = 2048) -> None:
        super().__init__()

        def dense(inputs: int) -> nn.Module:
            return nn.Sequential(nn.Linear(inputs, width), clipped(), nn.Dropout(0.05))

        self.below, self.rnn = nn.Sequential(dense(19 * 161), dense(width), dense(width)), BiRNN(width, units, packed)
        self.above = nn.Sequential(dense(width), nn.Linear(width, labels))

    def forward(self, features: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        windows, steps = F.pad(features, (0, 0, 9, 9)).unfold(1, 19, 2).transpose(2, 3).flatten(2), (frames + 1) // 2
        ahead, behind = self.rnn(self.below(windows), steps).chunk(2, 2)
        return self.above(ahead + behind), steps
