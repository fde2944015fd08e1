"""The punctuation tagger's network: residual BiLSTM layers over words."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from deepspeech.folder.int8 import LEAST_ROWS, Weights, rounded
from deepspeech.folder.tagger import OUTPUTS, TaggerSettings, write_tagger
from deepspeech.model.graph import export_graph

EMBEDDING = 80
ONNX_GATES = [0, 3, 1, 2]  # PyTorch stacks an LSTM's gates as input, forget, cell, output, and ONNX puts output second


class Layer(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(dropout)
        self.lstm = nn.LSTM(width, 3 * width // 4, bidirectional=True)
        self.output = nn.Linear(2 * self.lstm.hidden_size, width)
        self.dense = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        states = self._traced(self.norm(x)) if torch.onnx.is_in_onnx_export() else self.lstm(self.norm(x))[0]
        x = x + self.dropout(self.output(states))
        return x + self.dropout(self.dense(x))

    def _traced(self, x: Tensor) -> Tensor:
        """As one node. The exporter would fix the number of words."""

        def stacked(name: str) -> Tensor:
            both = torch.stack([getattr(self.lstm, f"{name}_l0{way}") for way in ("", "_reverse")]).chunk(4, 1)
            return torch.cat([both[i] for i in ONNX_GATES], 1)

        inputs = (x, stacked("weight_ih"), stacked("weight_hh"), torch.cat([stacked("bias_ih"), stacked("bias_hh")], 1))
        units = self.lstm.hidden_size
        settings: dict[str, Any] = {"direction": "bidirectional", "hidden_size": units}
        shape = (x.shape[0], 2, x.shape[1], units)
        return torch.onnx.ops.symbolic("LSTM", inputs, settings, dtype=x.dtype, shape=shape).transpose(1, 2).flatten(2)


class TaggerNetwork(nn.Module):
    def __init__(self, words: int, width: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.project = nn.Embedding(words, EMBEDDING), nn.Linear(EMBEDDING, width)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.layers = nn.Sequential(nn.Dropout(dropout), *(Layer(width, dropout) for _ in range(depth)))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, OUTPUTS)

    def forward(self, words: Tensor) -> Tensor:
        """[words, batch] numbers -> [words, batch, marks + cases] logits."""
        return self.head(self.norm(self.layers(self.project(self.embedding(words)))))


class OneText(nn.Module):
    def __init__(self, network: TaggerNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, words: Tensor) -> Tensor:
        return self.network(words[:, None])[:, 0]


def save_tagger(network: TaggerNetwork, settings: TaggerSettings, path: Path) -> None:
    graph = export_graph(OneText(network.cpu()), torch.zeros(5, dtype=torch.int64), "words", "logits")
    weights = Weights()
    for name, tensor in network.state_dict().items():
        is_large = tensor.dim() > 1 and len(tensor) >= LEAST_ROWS
        weights |= rounded(name, tensor.numpy()) if is_large else {name: tensor.numpy()}
    write_tagger(path, settings, weights, graph)
