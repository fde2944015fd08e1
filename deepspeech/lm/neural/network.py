"""A word-level recurrent network whose output layer is factored into classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.errors import InputError

CELLS: dict[str, Any] = {"simple": nn.RNN, "lstm": nn.LSTM}
MAX_WIDTH, MAX_LAYERS = 8192, 16
State = Any  # a cell's: a tensor, a pair of them, or None at the start


@dataclass(frozen=True)
class Shape:
    cell: str
    width: int
    layers: int
    class_sizes: list[int]  # words are numbered by falling frequency, so each class is a range

    def __post_init__(self) -> None:
        if self.cell not in CELLS:
            raise InputError(f"the cell must be {' or '.join(CELLS)}, not {self.cell!r}")
        if self.width not in range(1, MAX_WIDTH + 1) or self.layers not in range(1, MAX_LAYERS + 1):
            raise InputError(f"the width must be from 1 to {MAX_WIDTH}, and the layers from 1 to {MAX_LAYERS}")
        if not self.class_sizes or not all(isinstance(size, int) and size > 0 for size in self.class_sizes):
            raise InputError("each class must hold a word")


def bin_by_frequency(counts: Sequence[int] | np.ndarray, classes: int | None = None) -> list[int]:
    """The sizes of classes that each get about an equal share of the text. `counts` is in falling order."""
    totals, sizes, start = np.cumsum(counts), [], 0
    for left in range(classes or round(math.sqrt(len(totals))), 0, -1):
        if start < len(totals):
            before = totals[start - 1] if start else 0
            stop = len(totals) if left == 1 else int(np.searchsorted(totals, before + (totals[-1] - before) / left)) + 1
            sizes.append(min(stop, len(totals)) - start)
            start += sizes[-1]
    return sizes


class WordNetwork(nn.Module):
    """P(word) = P(its class) P(word within the class). Input and output share one vector for each word."""

    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.dropout, words = shape, dropout, sum(shape.class_sizes)
        self.vectors = nn.Parameter(torch.randn(words, shape.width) * 0.05)
        self.word_bias = nn.Parameter(torch.zeros(words))
        self.cell = CELLS[shape.cell](shape.width, shape.width, shape.layers, batch_first=True)
        self.classes = nn.Linear(shape.width, len(shape.class_sizes))
        self._starts = np.cumsum([0, *shape.class_sizes])

    def forward(self, words: Tensor, following: Tensor, state: State = None) -> tuple[Tensor, State]:
        """[batch, steps] -> the log-probabilities of `following`, and the state after `words`."""
        x = F.dropout(F.embedding(words, self.vectors, sparse=True), self.dropout, self.training)
        hidden, state = self.cell(x, state)
        hidden = F.dropout(hidden, self.dropout, self.training)
        return self._log_probs(hidden.flatten(0, 1), following.flatten()).view_as(following), state

    def _log_probs(self, hidden: Tensor, words: Tensor) -> Tensor:
        words, order = words.sort()
        hidden, numbers = hidden[order], words.cpu().numpy()
        edges = np.searchsorted(numbers, self._starts)  # of each class's rows
        classes = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
        spans = [
            (slice(edges[i], edges[i + 1]), slice(self._starts[i], self._starts[i + 1]))
            for i in np.unique(classes)
            if self.shape.class_sizes[i] > 1
        ]
        inner = words.new_tensor(numbers - self._starts[classes])[:, None]
        log_probs = _WithinClasses.apply(hidden, self.vectors, self.word_bias, inner, spans)
        log_probs = log_probs - F.cross_entropy(self.classes(hidden), words.new_tensor(classes), reduction="none")
        return torch.empty_like(log_probs).index_copy(0, order, log_probs)


class _WithinClasses(torch.autograd.Function):
    """A softmax for each class. Autograd would make a whole matrix of gradients for every slice of the words."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, vectors: Tensor, bias: Tensor, inner: Tensor, spans: Any) -> Tensor:
        result, ctx.spans, ctx.log_probs = hidden.new_zeros(len(hidden), 1), spans, []
        for rows, words in spans:
            ctx.log_probs.append(F.linear(hidden[rows], vectors[words], bias[words]).log_softmax(1))
            torch.gather(ctx.log_probs[-1], 1, inner[rows], out=result[rows])
        ctx.save_for_backward(hidden, vectors, bias, inner)
        return result[:, 0]

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        hidden, vectors, bias, inner = ctx.saved_tensors
        upstream, (to_hidden, to_vectors, to_bias) = grads[0][:, None], map(torch.zeros_like, (hidden, vectors, bias))
        for (rows, words), log_probs in zip(ctx.spans, ctx.log_probs, strict=True):
            to_logits = (log_probs.exp() * -upstream[rows]).scatter_add_(1, inner[rows], upstream[rows])
            torch.mm(to_logits, vectors[words], out=to_hidden[rows])
            torch.mm(to_logits.T, hidden[rows], out=to_vectors[words])
            torch.sum(to_logits, 0, out=to_bias[words])
        return to_hidden, to_vectors, to_bias, None, None


def detached(state: State, copies: int = 1) -> State:
    if isinstance(state, tuple):
        return tuple(detached(part, copies) for part in state)
    return None if state is None else state.detach().repeat(1, copies, 1)
