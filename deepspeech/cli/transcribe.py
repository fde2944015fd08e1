import logging
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from deepspeech.cli.options import Format, OpenRecognizer, check_format, protect_inputs, with_recognizer
from deepspeech.errors import InputError

STANDARD_INPUT = Path("-")
log = logging.getLogger(__name__)


@with_recognizer()
def transcribe(
    open_recognizer: OpenRecognizer,
    files: Annotated[
        list[Path], Argument(help="Audio or video files, folders, or - for standard input.", readable=False)
    ],
    kind: Format = "txt",
    output_dir: Annotated[Path | None, Option(help="Write a file for each input here, instead of printing.")] = None,
) -> None:
    """Turn recordings into text."""
    from deepspeech.files import replacing
    from deepspeech.progress import tracked
    from deepspeech.recognize.formats import FORMATS, as_json
    from deepspeech.text import as_cell

    check_format(kind)
    paths, names = expand(files)
    if output_dir:
        outputs = [output_dir / f"{name}.{kind}" for name in _distinct(names)]
        # A text beside its recording may well be a person's transcript, and not an earlier result.
        beside = [
            out
            for out, path in zip(outputs, paths, strict=True)
            if out.exists() and out.parent.resolve() == path.parent.resolve()
        ]
        if beside:
            raise InputError(f"{beside[0]}: a file beside its recording is never replaced; choose another --output-dir")
        protect_inputs(outputs, paths)
    elif len(paths) > 1 and kind not in ("txt", "json"):
        raise InputError(f"--format {kind} needs --output-dir when there are several recordings")

    sources = (sys.stdin.buffer if path == STANDARD_INPUT else path for path in paths)
    failed = False
    for i, result in enumerate(tracked(open_recognizer().transcribe_many(sources), len(paths), "Transcribing")):
        if isinstance(result, InputError):
            log.error("%s", result)
            failed = True
        elif output_dir:
            with replacing(outputs[i]) as file:
                file.write(FORMATS[kind](result).encode())
        elif kind == "json":
            print(as_json(result, file=str(paths[i])), end="", flush=True)
        else:
            print(
                (f"{as_cell(str(paths[i]))}\t" if paths != files[:1] else "") + FORMATS[kind](result),
                end="",
                flush=True,
            )
    raise typer.Exit(int(failed))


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
