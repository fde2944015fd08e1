"""Replaying the forward and backward pass as one CUDA graph for each shape of batch."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from deepspeech.errors import InputError, first_line
from deepspeech.kernels.trust import agrees

MAX_GRAPHS = 128
BOUND = 0.03  # atomic additions make two passes differ a little, in bfloat16
log = logging.getLogger(__name__)


class Graphed:
    """Wraps a function that returns losses and writes `grads` in place.

    A graph is kept only if its first replay gives what the function gave. After one failure, the
    function runs plainly for good.
    """

    def __init__(self, function: Callable[..., Tensor], grads: Sequence[Tensor]) -> None:
        self._function, self._grads = function, grads
        self._graphs: dict[tuple[torch.Size, ...], tuple[Any, list[Tensor], Tensor]] = {}
        self._pool = torch.cuda.graph_pool_handle()  # graphs never overlap in time, so they share their memory
        self._stream = torch.cuda.Stream()
        self.trusted = True

    def __call__(self, *inputs: Tensor) -> Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        try:
            if self.trusted and shapes not in self._graphs and len(self._graphs) < MAX_GRAPHS:
                self._learn(inputs)
            return self._replay(inputs) if shapes in self._graphs else self._function(*inputs)
        except torch.OutOfMemoryError:
            if not self.trusted:
                raise
        log.warning("CUDA graphs do not fit in memory beside this batch; going on without them")
        self.trusted, self._graphs = False, {}
        torch.cuda.empty_cache()
        return self._function(*inputs)

    def _learn(self, inputs: Sequence[Tensor]) -> None:
        random_state = torch.cuda.get_rng_state()
        expected = [self._function(*inputs), *(grad.clone() for grad in self._grads)]  # also checks the kernels

        def replayed() -> list[Tensor]:
            for grad in self._grads:
                grad.fill_(torch.nan)  # so that a graph that writes nothing cannot pass
            torch.cuda.set_rng_state(random_state)
            return [self._replay(inputs), *self._grads]

        if all(tensor.isfinite().all() for tensor in expected):  # or else there is nothing to compare with
            self.trusted = self._record(inputs) and agrees("The CUDA graph", replayed, lambda: expected, BOUND)
            if not self.trusted:
                self._graphs.clear()
        torch.cuda.set_rng_state(random_state)

    def _record(self, inputs: Sequence[Tensor]) -> bool:
        held, graph, main = [tensor.clone() for tensor in inputs], torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        self._stream.wait_stream(main)
        try:
            with torch.cuda.stream(self._stream):
                if not agrees("The CUDA graph", lambda: self._without_waiting(held), list, BOUND):
                    return False
                try:
                    with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
                        losses = self._function(*held)
                except torch.OutOfMemoryError:
                    raise
                except RuntimeError as error:  # a broken capture can leave CUDA unusable, so there is no going on
                    cause = first_line(error)
                    raise InputError(f"a CUDA graph failed ({cause}); set trainer.cuda_graphs=false") from error
        finally:
            main.wait_stream(self._stream)
        self._graphs[tuple(tensor.shape for tensor in inputs)] = graph, held, losses
        return True

    def _without_waiting(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        """Warm up, and raise if the pass waits for the host: that could not be captured."""
        torch.cuda.set_sync_debug_mode("error")
        try:
            self._function(*inputs)
        finally:
            torch.cuda.set_sync_debug_mode("default")
        return []

    def _replay(self, inputs: Sequence[Tensor]) -> Tensor:
        graph, held, losses = self._graphs[tuple(tensor.shape for tensor in inputs)]
        for target, source in zip(held, inputs, strict=True):
            target.copy_(source)
        graph.replay()
        return losses.clone()
