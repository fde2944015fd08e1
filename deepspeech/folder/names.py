"""From what a user types to a model: one of ours by its name, a folder, or a repository on the Hugging Face hub."""

import re
from pathlib import Path
from typing import NamedTuple

from deepspeech.errors import InputError
from deepspeech.files import ASSETS, PathLike
from deepspeech.folder.encoders import CONFIG, HUB_NAME
from deepspeech.text import LANGUAGE_CODE

SETTINGS = "model.json"
DEFAULT, STARTER = "english", "multilingual-head"
BUNDLED = "bundled"  # the English model that needs no download, or its language model, which the named models share
BUNDLED_LM = ASSETS / "english/english.lm"
RUN_MODEL = "model"  # in a training run's folder


class Named(NamedTuple):
    path: Path
    purpose: str
    wer: tuple[float, float] | None = None  # % on clean audiobooks and Common Voice, from docs/model-card.md
    speed: int | None = None  # times real time on one core, likewise


NAMED = {
    DEFAULT: Named(ASSETS / "heads" / DEFAULT, "The default", (6.1, 20.4), 47),
    "english-large": Named(ASSETS / "heads/english-large", "The fewest errors", (4.5, 17.4), 13),
    BUNDLED: Named(BUNDLED_LM.parent, "The fastest; needs no download", speed=158),
    STARTER: Named(ASSETS / "heads" / STARTER, "Where fine-tuning starts"),
}


class Place(NamedTuple):
    path: Path
    named: str | None = None


class HubModel(NamedTuple):
    name: str  # or the path of a folder that transformers wrote
    revision: str | None = None


def locate(name: PathLike, language: str | None = None) -> Place | HubModel:
    """A user's own model folder comes before a named model, except `bundled`. A path object is never a name."""
    path = Path(name)
    if not (path / SETTINGS).exists() and (path / RUN_MODEL).is_dir():
        path = path / RUN_MODEL
    codes = sorted(file.parent.name for file in path.glob(f"*/{SETTINGS}") if LANGUAGE_CODE.fullmatch(file.parent.name))
    is_folder = (path / SETTINGS).exists()
    if isinstance(name, str) and (name == BUNDLED or (name in NAMED and not is_folder and not codes)):
        return Place(NAMED[name].path, name)
    if is_folder:
        return Place(path)
    if codes:
        if (code := re.split("[-_]", (language or "").lower())[0]) not in codes:
            raise InputError(f"{path}: name a folder in it, or choose with --language: {', '.join(codes)}")
        return Place(path / code)
    if (path / CONFIG).exists():
        return HubModel(str(path.absolute()))
    repository, _, revision = str(name).partition("@")
    # A mistyped path under a folder that exists is an error, not a name to ask the hub for.
    if isinstance(name, str) and HUB_NAME.fullmatch(repository) and not Path(repository).parent.exists():
        return HubModel(repository, revision or None)
    if path.exists():
        raise InputError(f"{path}: not a model folder: it has no {SETTINGS}")
    raise InputError(f"{path}: no such model folder; the named models are {', '.join(NAMED)}")
