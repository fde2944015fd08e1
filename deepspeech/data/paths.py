"""Finding the files that a manifest names."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

CLIP_FOLDERS = ("clips", "wavs", "audio")
SAMPLE = 200  # paths
URL = re.compile(r"[a-z][a-z0-9+]+(::[a-z0-9+]+)*://")
NO_FILE_NAME = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # JSON can write these, and open() raises on them


def choose_root(folder: Path, names: Sequence[str]) -> str:
    """Where a manifest's relative paths start: its `folder` or a folder of clips in it, whichever has most of them.

    The working directory may hold another corpus under the same names, so it counts only if those have no trace of any.
    """
    own, working = f"{folder.absolute()}{os.sep}", f"{Path.cwd()}{os.sep}"
    roots = [own, *(f"{own}{name}{os.sep}" for name in CLIP_FOLDERS if os.path.isdir(own + name))]  # noqa: PTH112

    def relative(names: Sequence[str]) -> list[str]:
        return [path for path in map(_plain, names) if not _is_absolute(path)]

    def found(root: str, paths: list[str]) -> int:
        return sum(os.path.isfile(locate(root, path)) for path in paths)  # noqa: PTH113

    for step in (1 + len(names) // SAMPLE, 1):
        paths = relative(names[::step])
        counts = [found(root, paths) for root in roots]
        if any(counts):
            return roots[counts.index(max(counts))]
    sample = paths[:: 1 + len(paths) // SAMPLE]
    subfolders = {os.path.normpath(path).rpartition(os.sep)[0] for path in sample}
    has_trace = any(os.path.isdir(own + name) for name in subfolders if name.strip(f".{os.sep}"))  # noqa: PTH112
    return working if not has_trace and found(working, sample) else own


def locate(root: str, name: str) -> str:
    path = _plain(name)
    if not _is_absolute(path):
        path = root + path
    if not path.isprintable():
        path = NO_FILE_NAME.sub("\ufffd", path)
    if not path.isascii() and not os.path.exists(path):  # noqa: PTH110
        # macOS and Windows compose accents differently, and a copied folder keeps its own way.
        forms = (unicodedata.normalize(form, path) for form in ("NFC", "NFD"))
        return next(filter(os.path.exists, forms), path)
    return path


def _plain(name: str) -> str:
    return name.strip().replace("\\", "/")


def _is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/" or ("://" in path and bool(URL.match(path)))
