"""Replaying the forward and backward pass as one CUDA graph for each shape of batch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from deepspeech.kernels.trust import agrees

MAX_GRAPHS = 256


class Graphed:
    """Wraps a function that returns losses and writes `grads` in place.

    A graph is kept only if its first replay gives what the function gave. After one failure, the
    function runs plainly for good.
    """

    def __init__(self, function: Callable[..., Tensor], grads: Sequence[Tensor]) -> None:
        self._function, self._grads = function, grads
        self._graphs: dict[tuple[torch.Size, ...], tuple[Any, list[Tensor], Tensor]] = {}
        self._pool = torch.cuda.graph_pool_handle()  # graphs never overlap in time, so they share their memory
        self.trusted = True

    def __call__(self, *inputs: Tensor) -> Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        if self.trusted and shapes not in self._graphs and len(self._graphs) < MAX_GRAPHS:
            random_state = torch.cuda.get_rng_state()
            expected = self._results(self._function(*inputs))  # this also compiles and checks the kernels
            self.trusted = agrees("The CUDA graph", lambda: self._record(inputs, random_state), lambda: expected, 0.02)
            torch.cuda.set_rng_state(random_state)
        return self._replay(inputs) if self.trusted and shapes in self._graphs else self._function(*inputs)

    def _results(self, losses: Tensor) -> list[Tensor]:
        return [losses.nan_to_num(0, 0), torch.cat([grad.flatten() for grad in self._grads]).nan_to_num(0, 0, 0)]

    def _record(self, inputs: Sequence[Tensor], random_state: Tensor) -> list[Tensor]:
        held, stream, graph = [tensor.clone() for tensor in inputs], torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        torch.cuda.set_sync_debug_mode("error")  # a pass that waits for the host cannot be captured; find out safely
        try:
            with torch.cuda.stream(stream):
                self._function(*held)
        finally:
            torch.cuda.set_sync_debug_mode("default")
            torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
            losses = self._function(*held)
        self._graphs[tuple(tensor.shape for tensor in inputs)] = graph, held, losses
        torch.cuda.set_rng_state(random_state)
        return self._results(self._replay(inputs))

    def _replay(self, inputs: Sequence[Tensor]) -> Tensor:
        graph, held, losses = self._graphs[tuple(tensor.shape for tensor in inputs)]
        for target, source in zip(held, inputs, strict=True):
            target.copy_(source)
        graph.replay()
        return losses.clone()
