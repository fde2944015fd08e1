"""Eight-bit weights: a matrix is stored as integers, with a scale for each row under the name NAME.scale."""

import numpy as np

from deepspeech.errors import InputError

SCALE = ".scale"
LARGEST = 63  # x86 processors without VNNI add pairs of products in 16 bits, which 127 would overflow
LEAST_ROWS = 128  # an output layer is too small to gain time, and loses the most accuracy
RUNTIME_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators

Weights = dict[str, np.ndarray]


def quantized(weights: Weights, graph: bytes) -> tuple[Weights, bytes]:
    """Turn the dense layers to int8. Their inputs are quantized as each clip comes; all else stays float32."""
    import onnx

    model, weights = onnx.load_model_from_string(graph), dict(weights)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer if tensor.name in weights}
    transposed = {node.output[0]: node.input[0] for node in model.graph.node if node.op_type == "Transpose"}
    for node in model.graph.node:
        name = transposed.get(node.input[1], "") if node.op_type == "MatMul" else ""
        if name not in tensors or len(matrix := weights[name]) < LEAST_ROWS:
            continue
        scale = np.maximum(np.abs(matrix).max(1), np.float32(1e-12)) / LARGEST
        weights[name], weights[name + SCALE] = np.round(matrix / scale[:, None]).astype(np.int8), scale
        tensors[name].data_type = onnx.TensorProto.INT8
        scales = model.graph.initializer.add()
        scales.CopyFrom(tensors[name])
        scales.name, scales.data_type = name + SCALE, onnx.TensorProto.FLOAT
        del scales.dims[1]
        node.op_type, node.domain = "DynamicQuantizeMatMul", RUNTIME_DOMAIN
        node.input.append(scales.name)
    if all(entry.domain != RUNTIME_DOMAIN for entry in model.opset_import):
        model.opset_import.add(domain=RUNTIME_DOMAIN, version=1)
    return weights, model.SerializeToString()


def dequantized(weights: Weights) -> Weights:
    try:
        return {
            name: array * weights[name + SCALE][:, None] if array.dtype == np.int8 else array
            for name, array in weights.items()
            if not name.endswith(SCALE)
        }
    except (KeyError, IndexError, ValueError) as error:
        raise InputError("the int8 weights do not fit their scales") from error
