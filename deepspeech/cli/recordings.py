"""From the files and folders that a user names to recordings, and to a result's place for each."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from deepspeech.errors import InputError

STANDARD_INPUT = Path("-")
log = logging.getLogger(__name__)


def expand(files: list[Path]) -> tuple[list[Path], list[Path], bool]:
    """Each recording, its name (its place within the folder given, or else its own), and whether a folder failed."""
    from deepspeech.audio import find_recordings

    paths, names, errors = [], [], list[InputError]()
    for file in files:
        before = len(errors)
        found = find_recordings(file, errors.append) if os.path.isdir(file) else [file]  # noqa: PTH112
        if not found and len(errors) == before:
            errors.append(InputError(f"{file}: the folder holds no recordings"))
        paths += found
        names += [
            Path("stdin" if path == STANDARD_INPUT else path.name) if path == file else path.relative_to(file)
            for path in found
        ]
    for error in errors if paths else errors[:-1]:
        log.error("%s", error)
    if not paths:
        raise errors[-1]
    return paths, names, bool(errors)


def output_paths(
    paths: list[Path],
    names: list[Path],
    folder: Path,
    suffix: str | None,
    overwrite: bool,
    also_read: Sequence[Path] = (),
) -> dict[int, Path]:
    """Where each recording's result goes, by its index. Those whose place is taken are named and left out."""
    if folder.is_file():
        raise InputError(f"{folder}: this is a file; --output-dir takes a folder")
    outputs, inputs = {}, set(map(os.path.realpath, [*paths, *also_read]))
    for i, name in enumerate(_distinct(names)):
        output = folder / f"{name}.{suffix or paths[i].suffix[1:]}"
        if os.path.realpath(output) in inputs:
            log.warning("%s: skipped, since %s is an input, which is never replaced", paths[i], output)
        elif os.path.lexists(output) and not overwrite:
            log.warning("%s: skipped, since %s exists; --overwrite replaces it", paths[i], output)
        else:
            outputs[i] = output
    return outputs


def _distinct(names: list[Path]) -> list[str]:
    """Names without their suffixes, except where two would then be the same, even to a disk that ignores case."""
    stems = Counter(str(name.with_suffix("")).casefold() for name in names)
    taken, distinct = set[str](), []
    for name in names:
        stem = str(name.with_suffix(""))
        candidate = first = stem if stems[stem.casefold()] == 1 else str(name)
        number = 1
        while candidate.casefold() in taken:
            number += 1
            candidate = f"{first}-{number}"
        taken.add(candidate.casefold())
        distinct.append(candidate)
    return distinct
