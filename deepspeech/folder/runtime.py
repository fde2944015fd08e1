"""Running a stored graph under ONNX Runtime."""

import onnxruntime

from deepspeech.folder.int8 import Weights

FATAL_ONLY = 4


def open_session(graph: bytes, weights: Weights) -> onnxruntime.InferenceSession:
    """On one thread, with the weights that the graph only names."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, FATAL_ONLY
    options.enable_mem_pattern = False  # it keeps a plan for every length it meets
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
    options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=0)
