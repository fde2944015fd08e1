"""The folder that holds networks, n-gram files and the weights of their mixture. Nothing in it is code."""

import json
import math
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from deepspeech.errors import InputError, first_line
from deepspeech.files import naming_errors, replacing
from deepspeech.folder.int8 import dequantized, rounded
from deepspeech.lm.formats import load
from deepspeech.lm.neural.mixture import Member, Mixture
from deepspeech.lm.neural.model import NeuralModel
from deepspeech.lm.neural.shape import Shape

FORMAT_VERSION = 2  # 2 has int8 weights, and layers of another width than the words
INDEX = "lm.json"


def write_mixture(mixture: Mixture, folder: Path, int8: bool = False) -> None:
    """An n-gram member is copied from the file that it was loaded from."""
    entries = []
    for number, (member, weight) in enumerate(zip(mixture.members, mixture.weights, strict=True), 1):
        entry: dict[str, Any] = {"weight": weight}
        if isinstance(member, NeuralModel):
            entry |= {"file": f"{number}.safetensors", "network": asdict(member.shape), "words": member.words}
            weights = dict(member.weights)
            for name, array in member.weights.items():
                weights |= rounded(name, array) if int8 and array.ndim == 2 else {}
            with replacing(folder / entry["file"]) as file:
                file.write(safetensors.numpy.save(weights))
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
    except (ValueError, TypeError, KeyError, OverflowError, safetensors.SafetensorError) as error:
        raise InputError(f"{folder}: the language model is damaged ({first_line(error)})") from error
    raise InputError(f"{folder}: format version {version} needs a newer deepspeech")


def _member(folder: Path, entry: dict[str, Any]) -> Member:
    if Path(entry["file"]).name != entry["file"]:
        raise ValueError("each member must be a file in the folder")
    if "network" not in entry:
        return load(folder / entry["file"]).in_any_case()
    with naming_errors(folder / entry["file"]):
        stored = dequantized(safetensors.numpy.load((folder / entry["file"]).read_bytes()))
    shape, weights = Shape(**entry["network"]), {name: array.astype(np.float32) for name, array in stored.items()}
    if {name: array.shape for name, array in weights.items()} != shape.arrays:
        raise ValueError("its weights do not fit the network")
    model = NeuralModel(shape, weights, entry["words"])
    if max(model.end, model.unknown) >= shape.words:
        raise ValueError("its words do not fit the network")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ValueError("the weights include NaN or infinity")
    return model
