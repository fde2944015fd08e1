"""Tracing a Hugging Face model into a graph that runs without PyTorch."""

import torch
import transformers
from torch import Tensor, nn

from deepspeech.acoustic.hub_backend import HubAcoustic
from deepspeech.audio import SAMPLE_RATE
from deepspeech.errors import InputError, first_line
from deepspeech.folder.int8 import Weights
from deepspeech.model.graph import audio_graph


class _OneClip(nn.Module):
    def __init__(self, acoustic: HubAcoustic) -> None:
        super().__init__()
        self.network, self._standardizes = acoustic.module, acoustic.extractor.do_normalize

    def forward(self, samples: Tensor) -> Tensor:
        if self._standardizes:
            samples = samples - samples.mean()
            samples = samples / (samples.square().mean() + 1e-7).sqrt()
        return self.network(input_values=samples[None])


def trace(acoustic: HubAcoustic) -> tuple[Weights, bytes]:
    name = acoustic.settings.network["name"]
    if not isinstance(acoustic.extractor, transformers.Wav2Vec2FeatureExtractor):
        raise InputError(f"{name}: only models that take raw samples, as wav2vec 2.0 and HuBERT do, can be exported")
    if acoustic.rate != SAMPLE_RATE:
        raise InputError(f"{name}: it takes audio at {acoustic.rate} Hz, and an exported model gets {SAMPLE_RATE}")
    try:
        graph = audio_graph(_OneClip(acoustic))
    except torch.onnx.OnnxExporterError as error:
        raise InputError(f"{name}: PyTorch cannot export this network ({first_line(error)})") from error
    weights = acoustic.module.state_dict()
    # ONNX Runtime refuses weights that the graph does not name.
    return {key: tensor.contiguous().numpy() for key, tensor in weights.items() if key.encode() in graph}, graph
