"""Networks to and from model folders."""

import copy
from dataclasses import replace
from pathlib import Path

import torch

from deepspeech.errors import InputError, first_line
from deepspeech.folder import EXPORTED, ModelFolder, Settings, write_folder
from deepspeech.folder.encoders import PREFIX, adapters_in, digest
from deepspeech.folder.int8 import Weights, dequantized, quantized, rounded
from deepspeech.model import build_network
from deepspeech.model.graph import EncoderOnly, OneClip
from deepspeech.model.network import Network


def load_network(folder: ModelFolder) -> Network:
    if folder.settings.network["kind"] == EXPORTED:
        raise InputError(f"{folder.path}: an exported model runs on the CPU only; on a GPU, name its source")
    weights = {name: torch.from_numpy(array) for name, array in dequantized(folder.weights()).items()}
    try:
        shape, labels = folder.settings.network, len(folder.settings.labels)
        if shape.get("depth", 0) > len(weights):
            raise ValueError("it is too deep")
        with torch.device("meta"):  # so that a wrong size is found before it is allocated
            build_network(shape, labels).load_state_dict(weights, assign=True)
        network = build_network(shape, labels)
        network.load_state_dict(weights)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, RuntimeError, ArithmeticError) as error:
        raise InputError(f"{folder.path}: the weights do not fit the network ({first_line(error)})") from error
    return network.eval()


def save_network(network: Network, settings: Settings, path: Path, dtype: torch.dtype = torch.float32) -> ModelFolder:
    """A network on a pretrained encoder is stored in int8, as it runs, and only names that encoder."""
    network = copy.deepcopy(network).cpu().eval()
    weights = {name: tensor.to(dtype).contiguous().numpy() for name, tensor in network.state_dict().items()}
    if (encoder := network.front_end.pretrained) is None:
        return write_folder(path, settings, weights, OneClip(network).graph())
    weights, graph = _int8_graph(OneClip(network), weights)
    for name, matrix in adapters_in(weights).items():
        weights |= rounded(name, matrix)
    named = {"sha256": digest(encoder.tensors()), "int8": network.front_end.int8}
    return write_folder(path, replace(settings, encoder=named), weights, graph)


def encoder_graph(network: Network) -> tuple[bytes, Weights]:
    """The pretrained encoder alone, in int8 as recognition runs it: from one clip's features to its states."""
    network = copy.deepcopy(network).cpu()
    front_end, adapters = network.front_end, adapters_in({k: x.numpy() for k, x in network.state_dict().items()})
    assert front_end.pretrained
    _, graph = _int8_graph(EncoderOnly(network), {})
    return graph, front_end.pretrained.converted(front_end.int8, adapters)


def _int8_graph(clip: OneClip, weights: Weights) -> tuple[Weights, bytes]:
    front_end = clip.network.front_end
    outside = [PREFIX + name for name, _ in front_end.named_buffers() if name.endswith((".weight", ".bias"))]
    graph = clip.graph(outside)
    return quantized(weights, graph, [name for name in outside if name.endswith(front_end.int8)])
