"""The network that a run starts from."""

import logging
from dataclasses import asdict
from typing import Any

import torch

from deepspeech.errors import InputError
from deepspeech.folder import ModelFolder
from deepspeech.model import build_network
from deepspeech.model.export import load_network
from deepspeech.model.network import Network
from deepspeech.train.config import Config

log = logging.getLogger(__name__)


def network_settings(config: Config, init: ModelFolder | None) -> dict[str, Any]:
    """A starting model fixes the network's shape. Only its dropout can change."""
    asked = asdict(config.model)
    if init is None:
        return asked
    usual, stored = asdict(type(config.model)()) | {"kind": "compact"}, init.settings.network
    for name, value in asked.items():
        if name != "dropout" and value != usual[name] and value != stored.get(name):
            raise InputError(f"model.{name}={value} conflicts with init={config.init}, which has {stored.get(name)}")
    return stored | {"dropout": asked["dropout"]}


def starting_network(config: Config, settings: dict[str, Any], labels: list[str], init: ModelFolder | None) -> Network:
    torch.manual_seed(config.trainer.seed)
    network = build_network(settings, len(labels))
    if init is not None:
        _inherit(network, labels, load_network(init), init.settings.labels)
    for layer in config.trainer.freeze:
        frozen = [p for name, p in network.named_parameters() if f"{name}.".startswith(f"{layer}.")]
        if not frozen:
            names = ", ".join(name for name, part in network.named_children() if any(True for _ in part.parameters()))
            raise InputError(f"trainer.freeze: the network has no layer {layer!r}; it has {names}")
        for parameter in frozen:
            parameter.requires_grad = False
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise InputError("trainer.freeze leaves nothing to train")
    return network


def _inherit(network: Network, labels: list[str], source: Network, source_labels: list[str]) -> None:
    """Take all of `source`'s weights, and of its output layer the rows of the letters that both alphabets have."""
    shared = [i for i, label in enumerate(labels) if label in source_labels]
    weights, rows = source.state_dict(), [source_labels.index(labels[i]) for i in shared]
    for name, fresh in network.head.state_dict(prefix="head.").items():
        fresh.unflatten(0, (network.outputs, -1))[:, shared] = weights[name].unflatten(0, (network.outputs, -1))[
            :, rows
        ]
        weights[name] = fresh
    network.load_state_dict(weights)
    log.info("The starting model has %d of the %d labels", len(shared), len(labels))
