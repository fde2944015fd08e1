"""Networks to and from model folders."""

import copy
from pathlib import Path

import torch

from deepspeech.errors import InputError, first_line
from deepspeech.folder import EXPORTED, ModelFolder, Settings, write_folder
from deepspeech.int8 import dequantized
from deepspeech.model import build_network
from deepspeech.model.graph import OneClip, export_graph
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
    except (KeyError, TypeError, ValueError, RuntimeError, ArithmeticError) as error:
        raise InputError(f"{folder.path}: the weights do not fit the network ({first_line(error)})") from error
    return network.eval()


def save_network(network: Network, settings: Settings, path: Path, dtype: torch.dtype = torch.float32) -> ModelFolder:
    network = copy.deepcopy(network).cpu().eval()
    weights = {name: tensor.to(dtype).contiguous().numpy() for name, tensor in network.state_dict().items()}
    return write_folder(path, settings, weights, export_graph(OneClip(network), network.features.bins))
