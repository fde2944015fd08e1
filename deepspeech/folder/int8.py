"""Eight-bit weights: a matrix is stored as integers, with a scale for each row under the name NAME.scale."""

from collections.abc import Collection
from typing import Any

import numpy as np

from deepspeech.errors import InputError

SCALE = ".scale"
LARGEST = 63  # x86 processors without VNNI add pairs of products in 16 bits, which 127 would overflow
LEAST_ROWS = 128  # an output layer is too small to gain time, and loses the most accuracy
RUNTIME_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators

Weights = dict[str, np.ndarray]


def rounded(name: str, matrix: np.ndarray) -> Weights:
    scale = np.maximum(np.abs(matrix).max(1), np.float32(1e-12)) / LARGEST
    return {name: np.round(matrix / scale[:, None]).astype(np.int8), name + SCALE: scale}


def for_runtime(name: str, matrix: np.ndarray) -> Weights:
    """`rounded`, and transposed as the product takes it, which saves that work at each start."""
    weights = rounded(name, matrix)
    return weights | {name: np.ascontiguousarray(weights[name].T)}


def quantized(weights: Weights, graph: bytes, outside: Collection[str] = ()) -> tuple[Weights, bytes]:
    """Turn the dense layers to int8. Their inputs are quantized as each clip comes; all else stays float32.

    The matrices named in `outside` are not among `weights`; the graph will take them as `for_runtime` gives them.
    """
    import onnx

    model, weights = onnx.load_model_from_string(graph), dict(weights)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    transposes = {node.output[0]: node for node in model.graph.node if node.op_type == "Transpose"}
    readers = _readers(model.graph)
    for node in list(model.graph.node):
        transpose = transposes.get(node.input[1]) if node.op_type == "MatMul" else None
        name = transpose.input[0] if transpose else ""
        if name in outside:
            node.input[1], tensors[name].dims[:] = name, tensors[name].dims[::-1]
            model.graph.node.remove(transpose)
            rows = tensors[name].dims[1]
        elif name in weights and (rows := len(weights[name])) >= LEAST_ROWS:
            weights |= rounded(name, weights[name])
        else:
            continue
        tensors[name].data_type = onnx.TensorProto.INT8
        scales = model.graph.initializer.add()
        scales.CopyFrom(tensors[name])
        scales.name, scales.data_type, scales.dims[:] = name + SCALE, onnx.TensorProto.FLOAT, [rows]
        node.op_type, node.domain = "DynamicQuantizeMatMul", RUNTIME_DOMAIN
        node.input.append(scales.name)
        add, *others = readers[node.output[0]]
        if not others and add.op_type == "Add" and add.input[1] == name.removesuffix("weight") + "bias":
            node.input.extend(["", add.input[1]])  # no zero point; the product adds the bias as it writes
            node.output[0] = add.output[0]
            model.graph.node.remove(add)
    if all(entry.domain != RUNTIME_DOMAIN for entry in model.opset_import):
        model.opset_import.add(domain=RUNTIME_DOMAIN, version=1)
    return weights, model.SerializeToString()


def _readers(graph: Any) -> dict[str, list[Any]]:
    readers: dict[str, list[Any]] = {}
    for node in graph.node:
        for name in node.input:
            readers.setdefault(name, []).append(node)
    return readers


def dequantized(weights: Weights) -> Weights:
    try:
        return {
            name: array * weights[name + SCALE][:, None] if array.dtype == np.int8 else array
            for name, array in weights.items()
            if not name.endswith(SCALE)
        }
    except (KeyError, IndexError, ValueError) as error:
        raise InputError("the int8 weights do not fit their scales") from error
