"""The folder that holds networks, n-gram files and the weights of their mixture. Nothing in it is code."""

import json
import math
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from deepspeech.errors import InputError, first_line
from deepspeech.files import naming_errors, replacing
from deepspeech.lm.formats import load
from deepspeech.lm.neural.mixture import Member, Mixture
from deepspeech.lm.neural.model import NeuralModel
from deepspeech.lm.neural.network import Shape, WordNetwork

FORMAT_VERSION = 1
INDEX = "lm.json"


def write_mixture(mixture: Mixture, folder: Path) -> None:
    """An n-gram member is copied from the file that it was loaded from."""
    entries = []
    for number, (member, weight) in enumerate(zip(mixture.members, mixture.weights, strict=True), 1):
        entry: dict[str, Any] = {"weight": weight}
        if isinstance(member, NeuralModel):
            entry |= {"file": f"{number}.safetensors", "network": asdict(member.network.shape), "words": member.words}
            with replacing(folder / entry["file"]) as file:
                file.write(safetensors.torch.save({k: x.cpu().clone() for k, x in member.network.state_dict().items()}))
        else:
            entry["file"] = f"{number}-{Path(member.name).name}"
            shutil.copyfile(member.name, folder / entry["file"])
        entries.append(entry)
    with replacing(folder / INDEX) as file:
        file.write(json.dumps({"format_version": FORMAT_VERSION, "members": entries}, ensure_ascii=False).encode())


def read_mixture(folder: Path) -> Mixture:
    if not (folder / INDEX).exists():
        raise InputError(f"{folder}: not a folder from `lm train` or `lm mix`: it has no {INDEX}")
    with naming_errors(folder / INDEX):
        text = (folder / INDEX).read_text("utf-8-sig")
    try:
        index = json.loads(text)
        if (version := index["format_version"]) <= FORMAT_VERSION:
            weights = [float(entry["weight"]) for entry in index["members"]]
            if min(weights) < 0 or not math.isclose(sum(weights), 1, abs_tol=0.01):
                raise ValueError("the weights do not add up to 1")
            return Mixture([_member(folder, entry) for entry in index["members"]], weights)
    except (ValueError, TypeError, KeyError, RuntimeError, OverflowError, safetensors.SafetensorError) as error:
        raise InputError(f"{folder}: the language model is damaged ({first_line(error)})") from error
    raise InputError(f"{folder}: format version {version} needs a newer deepspeech")


def _member(folder: Path, entry: dict[str, Any]) -> Member:
    if Path(entry["file"]).name != entry["file"]:
        raise ValueError("each member must be a file in the folder")
    if "network" not in entry:
        return load(folder / entry["file"]).in_any_case()
    with naming_errors(folder / entry["file"]):
        weights = safetensors.torch.load((folder / entry["file"]).read_bytes())
    with torch.device("meta"):  # so that a wrong size allocates nothing
        network = WordNetwork(Shape(**entry["network"]))
    network.load_state_dict({name: tensor.float() for name, tensor in weights.items()}, assign=True)
    model = NeuralModel(network, entry["words"])
    if model.end >= len(network.vectors) or model.numbered([""]).item() >= len(network.vectors):
        raise ValueError("its words do not fit the network")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise ValueError("the weights include NaN or infinity")
    return model
