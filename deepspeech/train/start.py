"""The network that a run starts from."""

import logging
from dataclasses import asdict
from typing import Any

import torch
from anyascii import anyascii

from deepspeech.errors import InputError
from deepspeech.folder import ModelFolder
from deepspeech.model import NETWORKS, build_network
from deepspeech.model.export import load_network
from deepspeech.model.low_rank import factored
from deepspeech.model.network import Network
from deepspeech.train.config import Config

log = logging.getLogger(__name__)


def network_settings(config: Config, init: ModelFolder | None) -> dict[str, Any]:
    """A starting model fixes the network's shape. Its dropout can change, its depth grow, and additions be made."""
    asked = asdict(config.model)
    for name, value in asked.items():
        if (type(value) is int and value < 1) or (name == "dropout" and not 0 <= value < 1):
            raise InputError(f"model.{name} cannot be {value}")
    if init is None:
        return asked
    if init.settings.network["kind"] not in NETWORKS:
        raise InputError(f"{init.path}: only deepspeech's own networks can be fine-tuned")
    usual, stored = asdict(type(config.model)()) | {"kind": "compact"}, init.settings.network
    changed = {name: value for name, value in asked.items() if value != usual[name] or f"model.{name}" in config.typed}
    for name, value in changed.items():
        grows = name == "depth" and value > stored.get(name, value)
        adds = name in ("rank", "input_transform") and not stored.get(name)
        if name != "dropout" and not grows and not adds and value != stored.get(name):
            raise InputError(f"model.{name}={value} conflicts with init={config.init}, which has {stored.get(name)}")
    return stored | changed


def starting_network(config: Config, settings: dict[str, Any], labels: list[str], init: ModelFolder | None) -> Network:
    torch.manual_seed(config.trainer.seed)
    network = build_network(settings, len(labels))
    if init is not None:
        _inherit(network, labels, load_network(init), init.settings.labels)
    network.requires_grad_(not config.trainer.only)
    for setting, learns in (("only", True), ("freeze", False)):
        for layer in getattr(config.trainer, setting):
            chosen = [p for name, p in network.named_parameters() if f"{name}.".startswith(f"{layer}.")]
            if not chosen:
                names = ", ".join(dict.fromkeys(name.partition(".")[0] for name, _ in network.named_parameters()))
                raise InputError(f"trainer.{setting}: the network has no layer {layer!r}; it has {names}")
            for parameter in chosen:
                parameter.requires_grad = learns
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise InputError("trainer.freeze leaves nothing to train")
    return network


def _inherit(network: Network, labels: list[str], source: Network, source_labels: list[str]) -> None:
    """Take all of `source`'s weights. A letter that it lacks starts as its Latin transliteration, if it has that."""
    weights, row_of = factored(source.state_dict(), network), {label: i for i, label in enumerate(source_labels)}
    models = [[label] if label in row_of else [c for c in anyascii(label).lower() if c in row_of] for label in labels]
    for name, fresh in network.head.state_dict(prefix="head.").items():
        old, new = (layer.unflatten(0, (network.outputs, -1)) for layer in (weights[name], fresh))
        for i, letters in enumerate(models):
            if letters:
                new[:, i] = old[:, [row_of[letter] for letter in letters]].mean(1)
        weights[name] = fresh
    network.load_state_dict(weights, strict=False)  # added parts start by passing their input on
    log.info("The starting model has %d of the %d labels", sum(x in row_of for x in labels), len(labels))
