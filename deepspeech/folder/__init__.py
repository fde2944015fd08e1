"""The model folder: settings, weights, an ONNX graph and perhaps a language model. Nothing in it is code."""

import filecmp
import json
import os
import shutil
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from deepspeech.errors import InputError, first_line
from deepspeech.files import PathLike, naming_errors, replacing
from deepspeech.folder.encoders import PREFIX, Encoder, adapters_in
from deepspeech.folder.names import BUNDLED, BUNDLED_LM, NAMED, SETTINGS, HubModel, locate
from deepspeech.text.alphabet import Alphabet

FORMAT_VERSION = 3  # 2 allows int8 weights and exported networks, and 3 a pretrained encoder
WEIGHTS, GRAPH = "weights.safetensors", "network.onnx"
ENCODER = "encoder.safetensors"  # in a folder that `export` has made self-contained
HUB = "hub"  # the kind of network that a folder only names
EXPORTED = "exported"  # the kind that only its graph defines
HYBRID = "hybrid"  # the kind whose outputs are senones, and whose labels are only the letters that it writes
HMMS, LEXICON = "hmms.safetensors", "lexicon.txt"  # in a hybrid's folder


class WeightedLm(NamedTuple):
    """A model's own language model, with the weights tuned for it, if any."""

    path: Path
    alpha: float | None
    beta: float | None


@dataclass(frozen=True)
class Settings:
    network: dict[str, Any]  # its kind, which fixes its features, and that kind's sizes
    labels: list[str]
    frame_seconds: float
    language: str | None = None
    lm: str | None = None  # a file in the folder, or BUNDLED
    alpha: float | None = None  # tuned for that file
    beta: float | None = None
    # For the pretrained encoder that `network` names: its tensors' "sha256", and which of them are "int8".
    encoder: dict[str, Any] | None = None
    symbols: str = ""  # the punctuation that a declared alphabet has made letters

    @staticmethod
    def of(fields: dict[str, Any]) -> "Settings":
        """From a folder or a checkpoint of any format version. Before version 3 they had `by_speaker`."""
        return Settings(**{name: value for name, value in fields.items() if name != "by_speaker"})

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet(self.labels)

    @property
    def is_hybrid(self) -> bool:
        return bool(self.network["kind"] == HYBRID)

    @cached_property
    def is_speech(self) -> np.ndarray:
        """For each of the network's outputs. A hybrid's silence is its first, as the blank is among its labels."""
        return np.arange(self.network["senones"]) > 0 if self.is_hybrid else np.array(self.alphabet.is_letter)

    @property
    def is_pretrained(self) -> bool:
        """Whether a large pretrained network runs, which is several times slower than one of ours."""
        return bool(self.encoder) or self.network["kind"] in (HUB, EXPORTED)

    def __post_init__(self) -> None:
        Alphabet(self.labels)
        if not isinstance(self.network["kind"], str) or not 1e-3 <= self.frame_seconds <= 1:
            raise ValueError("its network or frame length is wrong")
        if self.is_hybrid and self.network["senones"] not in range(1, 1 << 15):
            raise ValueError("its senones are wrong")
        if self.lm is not None and (Path(self.lm).name != self.lm or b"\0" in os.fsencode(self.lm)):
            raise ValueError("its language model must be a file in the folder")
        if not isinstance(self.language, str | None) or not isinstance(self.symbols, str):
            raise ValueError("its language must be a code, and its symbols a string")
        if not all(isinstance(weight, int | float | None) for weight in (self.alpha, self.beta)):
            raise ValueError("alpha and beta must be numbers")
        if self.encoder and not all(isinstance(x, str) for x in (self.network["encoder"], *self.encoder["int8"])):
            raise ValueError("its encoder is not named")


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    settings: Settings
    named: str | None = None  # if it ships with the package

    @staticmethod
    def open(name: PathLike, language: str | None = None) -> "ModelFolder":
        """A named model, a model folder or a run's folder."""
        if isinstance(place := locate(name, language), HubModel):
            raise InputError(f"{name}: no such model folder")
        return ModelFolder.read(*place)

    @staticmethod
    def read(path: Path, named: str | None = None) -> "ModelFolder":
        with naming_errors(path / SETTINGS):
            text = (path / SETTINGS).read_text("utf-8-sig")
        try:
            fields = json.loads(text)
            if (version := fields.pop("format_version")) <= FORMAT_VERSION:
                return ModelFolder(path, Settings.of(fields), named)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise InputError(f"{path / SETTINGS}: the file is damaged ({first_line(error)})") from error
        raise InputError(f"{path}: format version {version} needs a newer deepspeech")

    @property
    def name(self) -> str:
        return self.named or str(self.path)

    @property
    def lm_path(self) -> Path | None:
        if self.settings.lm == BUNDLED and not (self.path / BUNDLED).exists():
            return BUNDLED_LM
        return self.path / self.settings.lm if self.settings.lm else None

    def own_lm(self) -> WeightedLm | None:
        return WeightedLm(self.lm_path, self.settings.alpha, self.settings.beta) if self.lm_path else None

    def network_files(self) -> list[Path]:
        names = [] if self.settings.network["kind"] == HUB else [WEIGHTS, GRAPH]
        names += [HMMS, LEXICON] * self.settings.is_hybrid
        return [self.path / name for name in names + [ENCODER] * (self.path / ENCODER).exists()]

    @property
    def encoder(self) -> Encoder | None:
        if not self.settings.encoder:
            return None
        name, _, revision = self.settings.network["encoder"].rpartition("@")
        return Encoder(name, revision, self.settings.encoder.get("sha256"))

    @property
    def is_fetched(self) -> bool:
        if not (self.encoder and self.settings.encoder) or (self.path / ENCODER).exists():
            return True
        return self.encoder.is_cached(self.settings.encoder["int8"], adapters_in(self.weights()))

    def fetch(self) -> None:
        """Get the encoder, if there is one, so that the model opens with no network."""
        if not self.is_fetched:
            self.graph_weights()

    def graph_weights(self) -> dict[str, np.ndarray]:
        """All that the graph names. A pretrained encoder is fetched if it is not on this machine."""
        weights = self.weights()
        own = {name: array for name, array in weights.items() if not name.startswith(PREFIX)}
        return own | self.encoder_weights(weights) if self.settings.encoder else weights

    def encoder_weights(self, weights: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The pretrained encoder as the graph takes it, with the adapters among the folder's `weights` merged in."""
        if (self.path / ENCODER).exists():
            return self.weights(ENCODER)
        assert self.encoder and self.settings.encoder
        return self.encoder.converted(self.settings.encoder["int8"], adapters_in(weights))

    def weights(self, file: str = WEIGHTS) -> dict[str, np.ndarray]:
        return read_weights(self.path / file)

    def with_lm(self, lm: Path, alpha: float | None, beta: float | None) -> "ModelFolder":
        """Store a language model and its weights. A file from elsewhere is copied in, and replaces none."""
        name = lm.name
        while (self.path / name).exists() and not filecmp.cmp(lm, self.path / name, shallow=False):
            name = f"new-{name}"
        if not (self.path / name).exists():
            with naming_errors(lm), lm.open("rb") as source, replacing(self.path / name) as copy:
                shutil.copyfileobj(source, copy)
        return write_settings(self.path, replace(self.settings, lm=name, alpha=alpha, beta=beta))


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """In int8 where they are stored so, and else in float32."""
    with naming_errors(path):
        data = path.read_bytes()
    try:
        stored = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"{path}: the file is cut short or damaged") from error
    weights = {name: x if x.dtype == np.int8 else x.astype(np.float32, copy=False) for name, x in stored.items()}
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{path}: the weights include NaN or infinity")
    return weights


def named_folder(name: str) -> ModelFolder:
    """The packaged one, whatever folders the working directory has."""
    return ModelFolder.read(NAMED[name].path, name)


def lm_file(name: PathLike) -> Path:
    """The n-gram file that a user means."""
    return BUNDLED_LM if name == BUNDLED else Path(name)


def write_settings(path: Path, settings: Settings) -> ModelFolder:
    fields = {"format_version": FORMAT_VERSION, **asdict(settings)}
    lines = ",\n".join(f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in fields.items())
    with replacing(path / SETTINGS) as file:
        file.write(f"{{\n{lines}\n}}\n".encode())
    return ModelFolder(path, settings)


def write_folder(path: Path, settings: Settings, weights: dict[str, np.ndarray], graph: bytes) -> ModelFolder:
    for name, data in ((WEIGHTS, safetensors.numpy.save(weights)), (GRAPH, graph)):
        with replacing(path / name) as file:
            file.write(data)
    return write_settings(path, settings)
