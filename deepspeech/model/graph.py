"""The ONNX graph, traced from the PyTorch definition, features included."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from deepspeech.audio import SAMPLE_RATE
from deepspeech.folder import WEIGHTS
from deepspeech.kernels.scan import CLIP
from deepspeech.model.features import HOP
from deepspeech.model.network import Network

OPSET = 18
PLACEHOLDER = "deepspeech"  # the domain of the node that stands for a recurrence during tracing


class OneClip(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, samples: Tensor, centre: Tensor) -> tuple[Tensor, Tensor]:
        power = self.network.features.power(samples[None])
        frames = torch.full((1,), power.shape[1], dtype=torch.int64)
        features, mean = self.network.features.normalize(power, frames, centre[None])
        logits = self.network.body(self.network.front(features, frames), _traced_recurrence)
        return logits[0].log_softmax(-1), mean[0]


def _traced_recurrence(x: Tensor, weights: Tensor) -> Tensor:
    def turned(sequence: Tensor) -> Tensor:  # with the backward blocks reversed, one forward scan does both
        half = len(weights) // 2
        return torch.cat([sequence[:, :half], sequence[:, half:].flip(0)], 1)

    steps = turned(x[0])[:, :, None]  # [steps, blocks, 1, units]
    inputs = (torch.zeros(len(weights), 1, weights.shape[1]), steps, weights)
    states = torch.onnx.ops.symbolic(f"{PLACEHOLDER}::Recur", inputs, dtype=x.dtype, shape=steps.shape, version=1)
    return turned(states[:, :, 0])[None]


def export_graph(clip: nn.Module, bins: int) -> bytes:
    """A graph from `samples` and `centre` to `log_probs` and `mean_spectrum`.

    It only names its weights, which are those of `clip.network`.
    """
    import onnx

    with _quiet():
        program = torch.onnx.export(
            clip.eval(),
            (torch.zeros(SAMPLE_RATE + 3 * HOP + 1), torch.zeros(bins)),
            input_names=["samples", "centre"],
            output_names=["log_probs", "mean_spectrum"],
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC}, None),
            opset_version=OPSET,
            optimize=False,  # it would fold the weights into new constants
            verbose=False,
        )
    assert program is not None
    model: Any = program.model_proto
    stored = {name: name.removeprefix("network.") for name in clip.state_dict()}
    for tensor in model.graph.initializer:
        if tensor.name in stored:
            tensor.name = stored[tensor.name]
            onnx.external_data_helper.set_external_data(tensor, WEIGHTS)
            tensor.ClearField("raw_data")
    for node in model.graph.node:
        node.input[:] = [stored.get(name, name) for name in node.input]
        if node.domain == PLACEHOLDER:
            node.CopyFrom(_scan_node(node.output[0], *node.input))
    for part in (
        model,
        model.graph,
        *model.graph.node,
        *model.graph.input,
        *model.graph.output,
        *model.graph.initializer,
    ):
        part.ClearField("metadata_props")  # stack traces, with the paths of the machine that exported
    model.graph.ClearField("value_info")
    model.ClearField("opset_import")
    model.opset_import.add(version=OPSET)
    return bytes(model.SerializeToString())


def _scan_node(states: str, initial: str, steps: str, weights: str) -> Any:
    from onnx import TensorProto, helper

    old, x, product, total, low, high, new, out = (f"{states}_{i}" for i in range(8))
    body = helper.make_graph(
        [
            helper.make_node("MatMul", [old, weights], [product]),
            helper.make_node("Add", [product, x], [total]),
            helper.make_node("Clip", [total, low, high], [new]),
            helper.make_node("Identity", [new], [out]),
        ],
        f"{states}_step",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (old, x)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (new, out)],
        initializer=[
            helper.make_tensor(name, TensorProto.FLOAT, [], [value]) for name, value in ((low, 0), (high, CLIP))
        ],
    )
    return helper.make_node("Scan", [initial, steps], [f"{states}_final", states], body=body, num_scan_inputs=1)


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns of things that do not concern this graph, such as torchvision's absence."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
