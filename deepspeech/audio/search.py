"""Finding the recordings in a folder."""

import logging
import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

from deepspeech.audio.container import G711
from deepspeech.errors import InputError
from deepspeech.files import naming_errors

SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".webm", ".mkv", ".mov", ".aac", ".aif"}
    | {".aiff", ".caf", ".amr", ".wma", ".sph", ".au", ".3gp", ".w64", ".wv", ".avi", ".m4b", ".m4v", ".mpg"}
    | {".mpeg", ".mp2", ".mpga", ".ts", ".mts", ".m2ts", ".mka", ".ogv", ".weba", ".wmv", ".flv", ".ac3", ".aifc"}
    | {".spx", ".asf", ".ape", ".eac3", ".mxf", ".3g2", ".awb", *G711}
)
log = logging.getLogger(__name__)


def has_audio_suffix(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def _warn(error: InputError) -> None:
    log.warning("%s; skipped", error)


def find_recordings(folder: Path, on_error: Callable[[InputError], None] = _warn) -> list[Path]:
    """The files under a folder that are named like recordings, hidden ones aside.

    Each folder is searched once, under its own name if it has one here, and else through the first link to it.
    """
    found: list[Path] = []
    root, pending, searched = folder.resolve(), deque([folder]), set[Path]()
    while pending:
        parent = pending.popleft()
        try:
            with naming_errors(parent):
                if (real := Path(os.path.realpath(parent, strict=True))) in searched:
                    continue
                searched.add(real)
                if real in root.parents:
                    log.warning("%s: the link leads above the folder that is searched; skipped", parent)
                    continue
                entries = sorted(os.scandir(parent), key=lambda entry: entry.name)
        except InputError as error:
            on_error(error)
            continue
        for entry in (entry for entry in entries if entry.name[0] != "."):
            path, is_link = parent / entry.name, entry.is_symlink()
            if path.is_dir() if is_link and os.path.exists(path) else not is_link and entry.is_dir():  # noqa: PTH110
                (pending.append if is_link else pending.appendleft)(path)
            elif has_audio_suffix(entry.name):
                found.append(path)
            elif is_link and not path.suffix and not os.path.exists(path):  # noqa: PTH110
                on_error(InputError(f"{path}: the link leads to nothing that can be read"))
    return sorted(found)
