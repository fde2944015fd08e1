"""The network that a run starts from."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from anyascii import anyascii

from deepspeech import lm
from deepspeech.data import Utterance
from deepspeech.data.checks import language_of
from deepspeech.data.clips import ClipReader
from deepspeech.data.sources import sample_data
from deepspeech.errors import InputError
from deepspeech.evaluation.scoring import character_errors
from deepspeech.folder import BUNDLED, ModelFolder, named_folder
from deepspeech.folder.encoders import PREFIX, Encoder
from deepspeech.folder.hub import Unreachable
from deepspeech.folder.int8 import dequantized
from deepspeech.folder.names import DEFAULT, STARTER
from deepspeech.model import NETWORKS, build_network
from deepspeech.model.export import load_network
from deepspeech.model.low_rank import factored
from deepspeech.model.network import Network
from deepspeech.model.tandem import front_end_for
from deepspeech.recognize import Recognizer
from deepspeech.text import AUTO, DIGIT, ENGLISH, choose_language, normalize
from deepspeech.training.checkpoint import Checkpoint
from deepspeech.training.config import Config

SAMPLE, PROBED = 300, 20  # rows
ENGLISH_CER = 0.35
LIKELY, POSSIBLE, UNKNOWN = -10.5, -15.0, -20.0  # natural logarithms of a lone word's probability
log = logging.getLogger(__name__)


def open_start(config: Config) -> ModelFolder | None:
    """The default model is a better start for English than the head for other languages, unless the user chose."""
    if not config.init:
        return None
    init, data = ModelFolder.open(config.init), config.data
    if init.named == STARTER and not any(map(config.command.sets, ("init", "model.encoder"))) and not data.languages:
        language = language_by_start(init, data.train) if data.language == AUTO else choose_language(data.language, [])
        if language == ENGLISH:
            log.info("The transcripts are in English, so the run starts from the %s model", DEFAULT)
            return named_folder(DEFAULT)
    return init


def network_settings(config: Config, init: ModelFolder | None) -> dict[str, Any]:
    """A starting model fixes the shape, but its dropout and encoder can change, its depth grow, and parts be added."""
    asked = asdict(config.model)
    for name, value in asked.items():
        if (type(value) is int and value < 1) or (name == "dropout" and not 0 <= value < 1):
            raise InputError(f"model.{name} cannot be {value}")
    shape = asked if init is None else _adjusted(config, asked, init)
    if "encoder" in shape:
        if config.data.by_speaker:
            raise InputError("data.by_speaker does not apply to a pretrained encoder, which has its own features")
        try:
            encoder = Encoder.find(shape["encoder"])
            front_end_for(encoder)  # before the download
            encoder.tensors()
        except Unreachable as error:
            follows_init = init and asked.get("encoder") == getattr(type(config.model), "encoder", None)
            advice = "init=bundled, or model.encoder" if follows_init else "model.encoder"
            raise InputError(f"{error}. With no hub, set {advice} to a folder") from error
        shape["encoder"] = str(encoder)
        if init and shape["encoder"] != init.settings.network["encoder"]:
            shape["adapters"] = asked.get("adapters")  # the start's fit only its own encoder
    return shape


def _adjusted(config: Config, asked: dict[str, Any], init: ModelFolder) -> dict[str, Any]:
    if init.settings.network["kind"] not in NETWORKS:
        raise InputError(f"{init.path}: only deepspeech's own networks can be fine-tuned")
    usual, stored, command = asdict(type(config.model)()), init.settings.network, config.command
    changed = {name: value for name, value in asked.items() if value != usual[name] or f"model.{name}" in command.typed}
    if command.sets("model.kind") or asked["kind"] not in ("compact", "tandem"):
        changed["kind"] = asked["kind"]
    for name, value in changed.items():
        grows = name == "depth" and value > stored.get(name, value)
        adds = name in ("rank", "input_transform", "adapters") and not stored.get(name)
        is_free = name in ("dropout", "encoder") and name in stored
        if not (grows or adds or is_free) and value != stored.get(name):
            raise InputError(f"model.{name}={value} conflicts with init={config.init}, which has {stored.get(name)}")
    return stored | changed


def language_by_start(init: ModelFolder, sources: Sequence[str]) -> str:
    """The starting model's language if the data is in it, and else "auto".

    Short commands have none of the common words by which a language is otherwise known, so the model's language model
    is asked about them. For rarer words, which other languages may share, the bundled network listens to some clips.
    """
    language, rows = init.settings.language, sample_data(*sources)
    if not init.lm_path or not language:
        return AUTO
    if plain := language_of(rows, AUTO):
        return language if plain == language else AUTO
    model = lm.load(init.lm_path).in_any_case()
    words = [word for row in rows[:: 1 + len(rows) // SAMPLE] for word in normalize(row.text).split()]
    scores = [model.log_probs([word])[0] if word in model else UNKNOWN for word in words if not DIGIT.search(word)]
    if not scores or (mean := np.mean(np.maximum(scores, UNKNOWN))) > LIKELY:
        return language
    return language if language == ENGLISH and mean > POSSIBLE and _sounds_english(rows) else AUTO


def _sounds_english(rows: Sequence[Utterance]) -> bool:
    recognizer, reader, pairs = Recognizer(BUNDLED, spoken=True), ClipReader(), []
    for row in rows[:: 1 + len(rows) // PROBED]:
        with suppress(InputError):  # checking the data will name it
            pairs.append((recognizer.normalize(row.text), recognizer.transcribe(reader.read(row)).text))
    return bool(pairs) and character_errors(pairs).rate < ENGLISH_CER


def starting_network(config: Config, settings: dict[str, Any], labels: list[str], init: ModelFolder | None) -> Network:
    torch.manual_seed(config.trainer.seed)
    network = build_network(settings, len(labels))
    if init is not None:
        _inherit(network, labels, init)
    network.requires_grad_(not config.trainer.only)
    if not getattr(config.model, "adapters", None):  # inherited adapters stay as they are, so states can be stored
        network.front_end.requires_grad_(False)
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


def mix_in_start(config: Config, checkpoint: Checkpoint, labels: list[str], init: ModelFolder | None) -> None:
    """Move the best weights back toward the start's (Wortsman et al., 2022).

    A KL term holds the outputs only on the speech that the run hears. This also keeps what other speech needs.
    """
    if share := config.trainer.keep_start:
        best = checkpoint.groups["best"]
        for name, start in starting_network(config, checkpoint.settings["network"], labels, init).state_dict().items():
            best[name] = best[name].lerp(start, share) if start.is_floating_point() else best[name]


def _inherit(network: Network, labels: list[str], init: ModelFolder) -> None:
    """Take the starting model's weights. A letter that it lacks starts as its Latin transliteration."""
    if str(network.front_end.pretrained) == str(init.encoder):
        weights = factored(load_network(init).state_dict(), network)
    else:  # some fit only their own encoder, which need not be fetched
        stored = {name: torch.from_numpy(x) for name, x in dequantized(init.weights()).items()}
        weights = {
            k: x for k, x in factored(stored, network).items() if not k.startswith((PREFIX, "project.", "input_"))
        }
    row_of = {label: i for i, label in enumerate(init.settings.labels)}
    models = [[label] if label in row_of else [c for c in anyascii(label).lower() if c in row_of] for label in labels]
    for name, fresh in network.head.state_dict(prefix="head.").items():
        old, new = (layer.unflatten(0, (network.outputs, -1)) for layer in (weights[name], fresh))
        for i, letters in enumerate(models):
            if letters:
                new[:, i] = old[:, [row_of[letter] for letter in letters]].mean(1)
        weights[name] = fresh
    network.load_state_dict(weights, strict=False)  # added parts start by passing their input on
    log.info("The starting model has %d of the %d labels", sum(x in row_of for x in labels), len(labels))
