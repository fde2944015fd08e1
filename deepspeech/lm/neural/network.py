"""The recurrent network as it learns. `model.py` has its twin for recognition, without PyTorch."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.folder.int8 import Weights
from deepspeech.lm.neural.shape import Shape

CELLS: dict[str, Any] = {"simple": nn.RNN, "lstm": nn.LSTM}
State = Any  # a cell's: a tensor, a pair of them, or None at the start


class WordNetwork(nn.Module):
    """P(word) = P(its class) P(word within the class). Input and output share one vector for each word."""

    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.dropout, words = shape, dropout, shape.words
        self.vectors = nn.Parameter(torch.randn(words, shape.width) * 0.05)
        self.word_bias = nn.Parameter(torch.zeros(words))
        self.cell = CELLS[shape.cell](shape.width, shape.units, shape.layers, batch_first=True)
        self.projection = nn.Linear(shape.hidden, shape.width) if shape.hidden else nn.Identity()
        self.classes = nn.Linear(shape.width, len(shape.class_sizes))
        self._starts = np.cumsum([0, *shape.class_sizes])

    def forward(self, words: Tensor, following: Tensor, state: State = None) -> tuple[Tensor, State]:
        """[batch, steps] -> the log-probabilities of `following`, and the state after `words`."""
        x = F.dropout(F.embedding(words, self.vectors, sparse=True), self.dropout, self.training)
        hidden, state = self.cell(x, state)
        hidden = self.projection(F.dropout(hidden, self.dropout, self.training))
        return self._log_probs(hidden.flatten(0, 1), following.flatten()).view_as(following), state

    def arrays(self) -> Weights:
        """On a CPU, they share the weights' memory."""
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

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


def carried(state: State, kept: Tensor) -> State:
    """With no gradient, and afresh in the streams that are not `kept`."""
    if isinstance(state, tuple):
        return tuple(carried(part, kept) for part in state)
    return state.detach() * kept[:, None]
