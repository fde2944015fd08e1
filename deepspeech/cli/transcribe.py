import logging
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from deepspeech.cli.options import Format, OpenRecognizer, check_format, protect_inputs, standard_input, with_recognizer
from deepspeech.errors import InputError

if TYPE_CHECKING:
    from deepspeech.recognize import Transcript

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
    split_channels: Annotated[bool, Option("--split-channels", help="Transcribe each channel apart.")] = False,
) -> None:
    """Turn recordings into text."""
    from deepspeech.audio import Reader
    from deepspeech.files import replacing
    from deepspeech.progress import progress_bar
    from deepspeech.recognize.formats import FORMATS, as_json
    from deepspeech.recognize.pipeline import Recording
    from deepspeech.text import as_cell

    check_format(kind)
    paths, names = expand(files)
    if output_dir:
        if output_dir.is_file():
            raise InputError(f"{output_dir}: this is a file; --output-dir takes a folder")
        outputs = [output_dir / f"{name}.{kind}" for name in _distinct(names)]
        # A text beside its recording may well be a person's transcript, and not an earlier result.
        homes = {path.parent.resolve() for path in paths if path != STANDARD_INPUT}
        beside = [output for output in outputs if output.exists() and output.parent.resolve() in homes]
        if beside:
            raise InputError(f"{beside[0]}: a file beside a recording is never replaced; choose another --output-dir")
        protect_inputs(outputs, paths)
    elif len(paths) > 1 and kind not in ("txt", "json"):
        raise InputError(f"--format {kind} needs --output-dir when there are several recordings")

    def finish(i: int, transcript: "Transcript") -> None:
        if output_dir:
            with replacing(outputs[i]) as file:
                file.write(FORMATS[kind](transcript).encode())
        elif kind == "json":
            print(as_json(transcript, file=str(paths[i])), end="", flush=True)
        elif kind == "txt":
            lines = (prefix(i) + line + "\n" for line in FORMATS[kind](transcript).split("\n")[:-1])
            print(unfinished if begun else "".join(lines), end="", flush=True)
        else:
            print(FORMATS[kind](transcript), end="", flush=True)

    def prefix(i: int) -> str:
        return f"{as_cell(str(paths[i]))}\t" if paths != files[:1] else ""

    recognizer, live = open_recognizer(), kind == "txt" and not output_dir and not split_channels
    readers = (Reader(standard_input() if path == STANDARD_INPUT else path) for path in paths)
    # A file's text is one line, except on a terminal, where the progress bar needs each segment's line ended.
    unfinished = "" if sys.stdout.isatty() else "\n"
    done, begun, failed = 0, False, False  # `begun`: some of this file's text has been printed
    with progress_bar("Transcribing") as report:
        for update in recognizer.follow(Recording.of(reader, split_channels) for reader in readers):
            if isinstance(update, InputError):
                print(end=unfinished * begun)
                log.error("%s", update)
                failed = True
            elif update.transcript:
                finish(done, update.transcript)
            else:
                if live and update.segment:
                    lead = recognizer.separator if begun and unfinished else prefix(done)
                    print(lead + update.segment.text, end="" if unfinished else "\n", flush=True)
                    begun = True
                report((done + update.share) / len(paths))
                continue
            done, begun = done + 1, False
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
