"""The ONNX graph, traced from the PyTorch definition, features included."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from deepspeech.audio import SAMPLE_RATE
from deepspeech.folder import WEIGHTS
from deepspeech.folder.int8 import RUNTIME_DOMAIN
from deepspeech.kernels.scan import CLIP
from deepspeech.model.front_end import HOP
from deepspeech.model.network import Network

OPSET = 20
PLACEHOLDER = "deepspeech"  # the domain of the node that stands for a recurrence during tracing


class OneClip(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def graph(self, outside: Iterable[str] = ()) -> bytes:
        return audio_graph(self, outside)

    def forward(self, samples: Tensor) -> Tensor:
        states, lengths = self.network.front_end(samples[None], torch.full((1,), samples.shape[0], dtype=torch.int64))
        return self.network.body(self.network.front(states, lengths), _traced_recurrence)[0].log_softmax(-1)


class EncoderOnly(OneClip):
    def graph(self, outside: Iterable[str] = ()) -> bytes:
        return export_graph(self, torch.zeros(103, len(self.network.front_end.hertz)), "features", "states", outside)

    def forward(self, features: Tensor) -> Tensor:
        return self.network.front_end.encode(features[None], torch.full((1,), features.shape[0], dtype=torch.int64))[0][
            0
        ]


def _traced_recurrence(x: Tensor, weights: Tensor) -> Tensor:
    def turned(sequence: Tensor) -> Tensor:  # with the backward blocks reversed, one forward scan does both
        half = len(weights) // 2
        return torch.cat([sequence[:, :half], sequence[:, half:].flip(0)], 1)

    steps = turned(x[0])[:, :, None]  # [steps, blocks, 1, units]
    inputs = (torch.zeros(len(weights), 1, weights.shape[1]), steps, weights)
    states = torch.onnx.ops.symbolic(f"{PLACEHOLDER}::Recur", inputs, dtype=x.dtype, shape=steps.shape, version=1)
    return turned(states[:, :, 0])[None]


def audio_graph(clip: nn.Module, outside: Iterable[str] = ()) -> bytes:
    return export_graph(clip, torch.zeros(SAMPLE_RATE + 3 * HOP + 1), "samples", "log_probs", outside)


def export_graph(clip: nn.Module, example: Tensor, source: str, result: str, outside: Iterable[str] = ()) -> bytes:
    """A graph from the input `source`, which is like `example` but of any length, to the output `result`.

    It only names its weights, which are those of `clip.network` and its buffers named in `outside`.
    """
    import onnx

    with _quiet():
        program = torch.onnx.export(
            clip.eval(),
            (example,),
            input_names=[source],
            output_names=[result],
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
            opset_version=OPSET,
            optimize=False,  # it would fold the weights into new constants
            verbose=False,
        )
    assert program is not None
    model: Any = program.model_proto
    stored = {name: name.removeprefix("network.") for name in clip.state_dict()}
    stored |= {f"network.{name}": name for name in outside}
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
    model.opset_import.add(domain=RUNTIME_DOMAIN, version=1)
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
