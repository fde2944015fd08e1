"""A punctuation tagger's folder: its words, its weights in int8, and an ONNX graph. Nothing in it is code."""

import json
import shutil
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy

from deepspeech.errors import InputError, first_line
from deepspeech.files import ASSETS, naming_errors, replacing
from deepspeech.folder import GRAPH, WEIGHTS, read_weights
from deepspeech.folder.int8 import Weights, dequantized
from deepspeech.text.marks import Case, Mark

FORMAT_VERSION = 1
NAME, SETTINGS = "punctuation", "tagger.json"  # the folder's name inside a model folder, and its settings
ENGLISH_TAGGER = ASSETS / NAME
EDGE = 0  # the number that stands before the start of a text and after its end
SUFFIXES, SUFFIX_LETTERS = 1024, 3  # an unknown word gets one of this many numbers, by its last letters
OUTPUTS = len(Mark) + len(Case)


@dataclass(frozen=True)
class TaggerSettings:
    language: str | None
    signs: list[str]  # how each Mark is written
    words: list[str]  # normalized
    forms: dict[str, str]  # those words whose capitals are irregular, as in iPhone

    def __post_init__(self) -> None:
        texts = (self.language or "", *self.signs, *self.words, *self.forms.values())
        if len(self.signs) != len(Mark) or not all(isinstance(text, str) for text in texts):
            raise ValueError("its signs or words are wrong")

    @property
    def size(self) -> int:
        return 1 + SUFFIXES + len(self.words)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, range(1 + SUFFIXES, self.size), strict=True))

    def numbered(self, words: Iterable[str]) -> np.ndarray:
        known = self._numbers
        return np.array([known.get(word) or _by_suffix(word) for word in words], np.int64)


def _by_suffix(word: str) -> int:
    return 1 + zlib.crc32(word[-SUFFIX_LETTERS:].encode(errors="replace")) % SUFFIXES


def write_tagger(path: Path, settings: TaggerSettings, weights: Weights, graph: bytes) -> None:
    fields = json.dumps({"format_version": FORMAT_VERSION, **asdict(settings)}, ensure_ascii=False) + "\n"
    for name, data in ((WEIGHTS, safetensors.numpy.save(weights)), (GRAPH, graph), (SETTINGS, fields.encode())):
        with replacing(path / name) as file:
            file.write(data)


def copy_tagger(source: Path, target: Path) -> None:
    """From one model folder to a new one, if there is a tagger."""
    if (source / NAME).is_dir():
        with naming_errors(source / NAME):
            (target / NAME).mkdir()
            for name in (WEIGHTS, GRAPH, SETTINGS):
                shutil.copyfile(source / NAME / name, target / NAME / name)


def read_tagger(path: Path) -> tuple[TaggerSettings, Weights, bytes]:
    """Its settings, its weights in float32, and its graph."""
    with naming_errors(path / SETTINGS):
        text = (path / SETTINGS).read_text("utf-8-sig")
    try:
        fields = json.loads(text)
        settings = TaggerSettings(**fields) if (version := fields.pop("format_version")) <= FORMAT_VERSION else None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path / SETTINGS}: the file is damaged ({first_line(error)})") from error
    if settings is None:
        raise InputError(f"{path}: format version {version} needs a newer deepspeech")
    with naming_errors(path / GRAPH):
        graph = (path / GRAPH).read_bytes()
    return settings, dequantized(read_weights(path / WEIGHTS)), graph
