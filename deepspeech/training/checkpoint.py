"""All that a run needs to go on, in one safetensors file: no pickle."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from deepspeech.errors import InputError
from deepspeech.files import replacing

FORMAT_VERSION = 2  # 2 has each rank's place in streamed shards
NAME = "checkpoint.safetensors"
HEADER_LENGTH = 8  # bytes, before the header itself

Weights = dict[str, Tensor]


@dataclass
class Position:
    """How far a run has come. Random draws need no state: each step seeds its own."""

    step: int = 0
    epoch: int = 0
    batch: int = 0  # within the epoch
    places: Sequence[Sequence[int]] = ()
    seconds: float = 0.0
    audio_seconds: float = 0.0
    progress: float = 0.0  # from 0 to 1
    validations: int = 0
    averaged: int = 0
    best: list[float] | None = None  # WER and CER
    finished: bool = False


@dataclass
class Checkpoint:
    run: dict[str, Any]  # what makes this run itself and no other
    settings: dict[str, Any]  # of the model folder to come
    position: Position = field(default_factory=Position)
    # "network", "best", "average", and "optimizer0" onwards
    groups: dict[str, Weights] = field(default_factory=lambda: defaultdict(dict))

    def write(self, path: Path) -> None:
        facts = {"format_version": FORMAT_VERSION, "run": self.run, "settings": self.settings, **asdict(self.position)}
        tensors = {f"{group}/{name}": t.contiguous() for group, part in self.groups.items() for name, t in part.items()}
        with replacing(path) as file:
            file.write(safetensors.torch.save(tensors, {"deepspeech": json.dumps(facts)}))

    @staticmethod
    def parse(data: bytes, path: Path) -> "Checkpoint":
        try:
            tensors = safetensors.torch.load(data)
            header = json.loads(data[HEADER_LENGTH:][: int.from_bytes(data[:HEADER_LENGTH], "little")])
            facts = json.loads(header["__metadata__"]["deepspeech"])
            if (version := facts.pop("format_version")) <= FORMAT_VERSION:
                checkpoint = Checkpoint(facts.pop("run"), facts.pop("settings"), Position(**facts))
                for key, tensor in tensors.items():
                    group, name = key.split("/", 1)
                    checkpoint.groups[group][name] = tensor
                return checkpoint
        except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path}: the checkpoint is damaged") from error
        raise InputError(f"{path}: format version {version} needs a newer deepspeech")


def saved_position(path: Path) -> Position:
    """From the header alone. If that is damaged, which `parse` will say, it is the start."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            facts = json.loads(file.metadata()["deepspeech"])
        return Position(**{name: facts[name] for name in facts.keys() & vars(Position())})
    except (OSError, safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Position()


def optimizer_tensors(optimizer: torch.optim.Optimizer) -> Weights:
    state = optimizer.state_dict()["state"]
    return {f"{index}/{name}": tensor for index, values in state.items() for name, tensor in values.items()}


def restore_optimizer(optimizer: torch.optim.Optimizer, tensors: Weights) -> None:
    state: dict[int, Weights] = defaultdict(dict)
    for key, tensor in tensors.items():
        index, name = key.split("/")
        state[int(index)][name] = tensor
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
