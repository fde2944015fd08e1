"""From the files and folders that a user names to recordings, and to a result's place for each."""

from collections import Counter
from pathlib import Path

from deepspeech.cli.options import protect_inputs
from deepspeech.errors import InputError

STANDARD_INPUT = Path("-")


def expand(files: list[Path]) -> tuple[list[Path], list[Path]]:
    """Each recording, and its name: its place within the folder given, or else its own."""
    from deepspeech.audio import find_recordings

    paths, names = [], []
    for file in files:
        found = find_recordings(file) if file.is_dir() else [file]
        if not found:
            raise InputError(f"{file}: the folder holds no recordings")
        paths += found
        names += [
            Path("stdin" if path == STANDARD_INPUT else path.name) if path == file else path.relative_to(file)
            for path in found
        ]
    return paths, names


def output_paths(paths: list[Path], names: list[Path], folder: Path, suffix: str) -> list[Path]:
    if folder.is_file():
        raise InputError(f"{folder}: this is a file; --output-dir takes a folder")
    outputs = [folder / f"{name}.{suffix}" for name in _distinct(names)]
    # A text beside its recording may well be a person's transcript, and not an earlier result.
    homes = {path.parent.resolve() for path in paths if path != STANDARD_INPUT}
    if beside := [output for output in outputs if output.exists() and output.parent.resolve() in homes]:
        raise InputError(f"{beside[0]}: a file beside a recording is never replaced; choose another --output-dir")
    protect_inputs(outputs, paths)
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
