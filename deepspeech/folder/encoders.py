"""Pretrained encoders: fetched once at a pinned revision, checked, and kept in the user's cache.

Every file in the cache appears whole or not at all, so a process can be killed at any time.
"""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from platformdirs import user_cache_path

from deepspeech.errors import InputError
from deepspeech.files import naming_errors, replacing
from deepspeech.folder.hub import Repository
from deepspeech.folder.int8 import Weights, dequantized, for_runtime
from deepspeech.folder.tensor_file import Ranges, Selection, file_ranges
from deepspeech.progress import progress_bar

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
REVISION = re.compile(r"[0-9a-f]{40}")  # a hub's commit, or the start of the digest of a folder's tensors
CONFIG, TENSORS, INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
NOT_ENCODER = re.compile(r"(^|\.)(decoder|proj_out|lm_head)\.")
PREFIX, ADAPTER = "front_end.", "adapter_"  # of an encoder's tensors in a network, and in its adapters' names
# The revision that a name stands for, and the digest of its encoder's tensors.
PINNED = {
    "openai/whisper-tiny": (
        "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        "99d554ebdcc174e697d90bc038afca6a41318ea72c6a78d410afc28d49b0659f",
    ),
    "openai/whisper-tiny.en": (
        "87c7102498dcde7456f24cfd30239ca606ed9063",
        "9a6ba8296e8282767f420551408ab1df6a0d3724f0c9e6cd8426edd725267e49",
    ),
    "openai/whisper-base": (
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        "0376ac06e927ff471ccba2fd4cb402a65d5ccc549569d6bb342ba641cfed4678",
    ),
    "openai/whisper-base.en": (
        "911407f4214e0e1d82085af863093ec0b66f9cd6",
        "e64a7f9999f9f399615515e21975c77738ec5c51d1425992474c6db8c169d3ab",
    ),
    "openai/whisper-small": (
        "973afd24965f72e36ca33b3055d56a652f456b4d",
        "24103f311d40db04e28e8a742507fed6162061902c5a8de90c56b5fedf9aae83",
    ),
    "openai/whisper-small.en": (
        "e8727524f962ee844a7319d92be39ac1bd25655a",
        "947539fc25ba0938ed5d6051f66694061a48a184e6fed726e74eab3365652063",
    ),
}
MEGABYTES = {"openai/whisper-tiny": 33, "openai/whisper-base": 82, "openai/whisper-small": 353}
log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return user_cache_path("deepspeech", appauthor=False) / "encoders"


@dataclass(frozen=True)
class Encoder:
    name: str  # on the hub, or a folder's absolute path
    revision: str
    sha256: str | None = None  # of its tensors, where that is known beforehand

    def __post_init__(self) -> None:
        if not REVISION.fullmatch(self.revision):
            raise InputError(f"{self.name}: {self.revision!r} is not a revision")

    @staticmethod
    def find(name: str) -> "Encoder":
        """From a folder or a hub name, which may end in @REVISION. `str` of the result finds the same again."""
        stem, at, revision = name.rpartition("@")
        if not (at and REVISION.fullmatch(revision)):
            if Path(name).is_dir():
                folder = Path(name).resolve()
                return Encoder(str(folder), digest(_read(str(folder), _folder_files(folder)))[:40])
            stem, _, revision = name.partition("@")
            if not HUB_NAME.fullmatch(stem):
                raise InputError(f"{name}: neither a folder nor a name on the Hugging Face hub")
            is_pinned = stem in PINNED and not revision
            revision = PINNED[stem][0] if is_pinned else Repository(stem, revision or "main").commit()
        known, sha256 = PINNED.get(stem, ("", ""))
        return Encoder(stem, revision, sha256 if known == revision else None)

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}"

    @property
    def folder(self) -> Path:
        return cache_folder() / f"{re.sub(r'[^A-Za-z0-9.-]+', '--', self.name)[-60:].strip('.-')}--{self.revision}"

    @cached_property
    def config(self) -> dict[str, Any]:
        if (self.folder / CONFIG).exists():
            return _json((self.folder / CONFIG).read_bytes(), self.folder / CONFIG)
        if self.is_local:
            with naming_errors(Path(self.name, CONFIG)):
                return _json(Path(self.name, CONFIG).read_bytes(), Path(self.name, CONFIG))
        return _json(Repository(self.name, self.revision).read(CONFIG), self.name)

    def tensors(self) -> Weights:
        """As published, under their names there less "model."."""
        with self._locked(TENSORS):
            if (tensors := _load(self.folder / TENSORS)) is None:
                tensors = self._fetch()
                _write(self.folder / CONFIG, json.dumps(self.config).encode())
                _write(self.folder / TENSORS, safetensors.numpy.save(tensors))
        return tensors

    def _converted_path(self, int8: Sequence[str], adapters: Weights) -> Path:
        return (
            self.folder
            / f"int8-1-{hashlib.sha256(f'{list(int8)}{digest(adapters)}'.encode()).hexdigest()[:16]}.safetensors"
        )

    def is_cached(self, int8: Sequence[str], adapters: Weights) -> bool:
        return self._converted_path(int8, adapters).exists()

    def converted(self, int8: Sequence[str], adapters: Weights) -> Weights:
        """As a network's graph takes them: with `adapters` merged in, and in int8 where a name ends as in `int8`."""
        path = self._converted_path(int8, adapters)
        if (weights := _load(path)) is not None:
            return weights
        with self._locked(path.name):
            if (weights := _load(path)) is None:
                weights, parts = {}, dequantized(adapters)
                for name, tensor in self.tensors().items():
                    tensor, layer = tensor.astype(np.float32), PREFIX + name.removesuffix("weight") + ADAPTER
                    tensor = tensor.reshape(len(tensor), -1) if tensor.ndim > 2 else tensor
                    if f"{layer}up" in parts:
                        tensor += parts[f"{layer}up"] @ parts[f"{layer}down"]
                    name = PREFIX + name
                    weights |= for_runtime(name, tensor) if name.endswith(tuple(int8)) else {name: tensor}
                _write(path, safetensors.numpy.save(weights))
        return weights

    @property
    def megabytes(self) -> int | None:
        """To download, for an encoder that is pinned here."""
        return MEGABYTES.get(self.name.removesuffix(".en"))

    @property
    def is_local(self) -> bool:
        return Path(self.name).is_absolute()

    def _fetch(self) -> Weights:
        if self.is_local:
            tensors, expected = _read(self.name, _folder_files(Path(self.name))), self.revision
        else:
            hub, expected = Repository(self.name, self.revision), self.sha256 or ""
            index = b"" if self.sha256 or hub.has_cached(TENSORS) else hub.read(INDEX, missing_ok=True)
            files = sorted(set(_json(index, self.name).get("weight_map", {}).values())) if index else [TENSORS]
            assert self.config  # a small file first, so that a missing network is noticed at once
            host = None if all(map(hub.has_cached, files)) else hub.host
            tensors = _read(self.name, [hub.ranges(file) for file in files], host)
        if not digest(tensors).startswith(expected):
            raise InputError(f"{self.name}: its weights are not those that the model was trained on")
        # Whisper's weights are 16-bit numbers that are published in 32 bits.
        with np.errstate(over="ignore"):
            return {name: half if ((half := x.astype(np.float16)) == x).all() else x for name, x in tensors.items()}

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        """Another process that wants the same file waits, and then finds it."""
        from filelock import FileLock

        with naming_errors(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / f".{name}.lock"):
                yield


def digest(tensors: Weights) -> str:
    total = hashlib.sha256()
    for name in sorted(tensors):
        total.update(name.encode())
        total.update(np.ascontiguousarray(tensors[name], np.int8 if tensors[name].dtype == np.int8 else "<f4").data)
    return total.hexdigest()


def adapters_in(weights: Weights) -> Weights:
    return {name: array for name, array in weights.items() if f".{ADAPTER}" in name}


def _folder_files(folder: Path) -> list[Ranges]:
    if not (files := sorted(folder.glob("model*.safetensors"))):
        raise InputError(f"{folder}: an encoder's folder needs {CONFIG} and {TENSORS}")
    return list(map(file_ranges, files))


def _read(name: str, files: Sequence[Ranges], host: str | None = None) -> Weights:
    parts, tensors = [Selection(name, file, lambda key: not NOT_ENCODER.search(key)) for file in files], Weights()
    if host:
        megabytes = sum(part.size for part in parts) / 1e6
        level = logging.INFO if log.isEnabledFor(logging.INFO) else logging.WARNING  # a Python caller sees it too
        log.log(
            level, "Fetching the encoder of %s from %s, once: %.0f MB, into %s", name, host, megabytes, cache_folder()
        )
    for part in parts:
        with progress_bar("Fetching", bool(host)) as report:
            tensors |= {key.removeprefix("model."): tensor for key, tensor in part.read(report).items()}
    return tensors


def _json(data: bytes, name: object) -> dict[str, Any]:
    try:
        return dict(json.loads(data))
    except (ValueError, TypeError) as error:
        raise InputError(f"{name}: its configuration is damaged") from error


def _load(path: Path) -> Weights | None:
    """None for a file that is missing or damaged, which is then made again."""
    try:
        return safetensors.numpy.load_file(path)
    except (OSError, safetensors.SafetensorError):
        return None


def _write(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)
