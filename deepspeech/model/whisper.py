"""Whisper's features and encoder (Radford et al., 2022), on the clip's own length and not on 30 s.

Layers have the names that their weights have on the Hugging Face hub.
"""

import math
from collections.abc import Mapping

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from deepspeech.audio import SAMPLE_RATE
from deepspeech.folder.encoders import Encoder
from deepspeech.folder.int8 import RUNTIME_DOMAIN
from deepspeech.model.features import Spectrogram, triangles
from deepspeech.model.front_end import HOP, Hooks, within
from deepspeech.model.frozen import Frozen, FrozenLinear, FrozenNorm

WINDOW = 400  # samples
LEVEL = 0.03  # the mean power in a band of speech at about -25 dBFS, to which every clip is brought
DYNAMIC_RANGE = 8.0  # decades of power under the clip's highest
TAIL = 20  # frames of silence after each clip, since the encoder has always met some
# All but cuDNN's, which builds a plan for each new length.
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
Tensors = Mapping[str, np.ndarray]


def _slaney_edges(mels: int) -> Tensor:
    """Linear up to 1 kHz, which is 15 mels, and logarithmic above."""
    step = math.log(6.4) / 27
    points = torch.linspace(0, 15 + math.log(SAMPLE_RATE / 2 / 1000) / step, mels + 2)
    return torch.where(points < 15, points * (1000 / 15), 1000 * ((points - 15) * step).exp())


class Attention(nn.Module):
    def __init__(self, tensors: Tensors, name: str, heads: int, rank: int | None) -> None:
        super().__init__()
        self.heads = heads
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (
            FrozenLinear(tensors, f"{name}.{part}_proj", rank) for part in ("q", "k", "v", "out")
        )

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        inputs = (self.q_proj(x), self.k_proj(x), self.v_proj(x))
        if torch.onnx.is_in_onnx_export():  # one clip needs no mask, and this kernel never holds all the scores
            name = f"{RUNTIME_DOMAIN}::MultiHeadAttention"
            mixed = torch.onnx.ops.symbolic(name, inputs, {"num_heads": self.heads}, dtype=x.dtype, shape=x.shape)
            return self.out_proj(mixed)
        query, key, value = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in inputs)
        with sdpa_kernel(ATTENTION):
            mixed = F.scaled_dot_product_attention(query, key, value, visible[:, None, None])
        return self.out_proj(mixed.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    def __init__(self, tensors: Tensors, name: str, heads: int, rank: int | None) -> None:
        super().__init__()
        self.self_attn_layer_norm = FrozenNorm(tensors, f"{name}.self_attn_layer_norm")
        self.self_attn = Attention(tensors, f"{name}.self_attn", heads, rank)
        self.final_layer_norm = FrozenNorm(tensors, f"{name}.final_layer_norm")
        self.fc1, self.fc2 = (FrozenLinear(tensors, f"{name}.{part}", rank) for part in ("fc1", "fc2"))

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        x = x + self.self_attn(self.self_attn_layer_norm(x), visible)
        return x + self.fc2(F.gelu(self.fc1(self.final_layer_norm(x))))


class Transformer(nn.Module):
    def __init__(self, tensors: Tensors, layers: int, heads: int, rank: int | None) -> None:
        super().__init__()
        self.conv1, self.conv2 = (FrozenLinear(tensors, f"encoder.{name}") for name in ("conv1", "conv2"))
        self.embed_positions = Frozen(tensors, "encoder.embed_positions")
        self.layers = nn.ModuleList(Layer(tensors, f"encoder.layers.{i}", heads, rank) for i in range(layers))
        self.layer_norm = FrozenNorm(tensors, "encoder.layer_norm")

    def forward(self, features: Tensor, frames: Tensor) -> Tensor:
        """[batch, frames, mels], zero past each clip's `frames` -> [batch, frames / 2, width]."""
        x = F.gelu(self.conv1(_neighbours(features, 1))) * within(frames, features.shape[1])[..., None]
        x, table = F.gelu(self.conv2(_neighbours(x, 2))), self.embed_positions.weight
        x = x + table[torch.arange(x.shape[1], device=x.device) % len(table)]  # past 30 s, positions start again
        visible = within((frames + 1) // 2, x.shape[1])
        for layer in self.layers:
            x = layer(x, visible)
        return self.layer_norm(x)


def _neighbours(x: Tensor, stride: int) -> Tensor:
    """Each frame's channels with those before and after, which makes a convolution a product that int8 can do."""
    padded = F.pad(x, (0, 0, 1, 1))
    return torch.stack([padded[:, :-2:stride], padded[:, 1:-1:stride], padded[:, 2::stride]], 3).flatten(2)


class Whisper(Spectrogram):
    stride = 2
    int8 = ("conv2.weight", "_proj.weight", "fc1.weight", "fc2.weight")

    def __init__(self, pretrained: Encoder, adapters: int | None) -> None:
        config, edges = pretrained.config, _slaney_edges(pretrained.config["num_mel_bins"])
        super().__init__(WINDOW, WINDOW, edges[1:-1], triangles(edges, WINDOW) * (2 / (edges[2:] - edges[:-2])))
        self.pretrained, self.width = pretrained, config["d_model"]
        layers, heads = config["encoder_layers"], config["encoder_attention_heads"]
        self.encoder = Transformer(pretrained.tensors(), layers, heads, adapters)

    def padded(self, samples: Tensor) -> Tensor:
        padded = F.pad(samples, (0, WINDOW // 2 - HOP))
        return torch.cat([F.pad(samples, (0, WINDOW))[:, 1 : WINDOW // 2 + 1].flip(1), padded], 1)

    def normalize(self, power: Tensor, inside: Tensor, hooks: Hooks) -> Tensor:
        logs = (power * (LEVEL * inside)).clamp_min(1e-10).log10()
        return (torch.maximum(logs, logs.amax((1, 2), keepdim=True) - DYNAMIC_RANGE) + 4) / 4 * inside

    def encode(self, features: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        size, lengths = features.shape[1], self.states(frames)
        silence = features.amax((1, 2), keepdim=True) - DYNAMIC_RANGE / 4
        tail = within(frames + TAIL, size + TAIL) & ~within(frames, size + TAIL)
        states = self.encoder(F.pad(features, (0, 0, 0, TAIL)) + silence * tail[..., None], frames + TAIL)
        states = states[:, : -TAIL // self.stride]
        return states * within(lengths, states.shape[1])[..., None], lengths
