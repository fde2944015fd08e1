import logging
from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from deepspeech.cli.options import (
    ClusterAddress,
    Format,
    LineCount,
    LineLength,
    OpenRecognizer,
    ReadingSpeed,
    choose_format,
    standard_input,
    with_recognizer,
)
from deepspeech.cli.recordings import STANDARD_INPUT, expand, output_paths
from deepspeech.errors import InputError

if TYPE_CHECKING:
    from deepspeech.recognize.recognizer import Update
    from deepspeech.transcript import Transcript

log = logging.getLogger(__name__)


@with_recognizer()
def transcribe(
    open_recognizer: OpenRecognizer,
    files: Annotated[
        list[Path], Argument(help="Audio or video files, folders, or - for standard input.", readable=False)
    ],
    kind: Format = "txt",
    line_length: LineLength = None,
    lines: LineCount = None,
    reading_speed: ReadingSpeed = None,
    output_dir: Annotated[Path | None, Option(help="Write a file for each input here, instead of printing.")] = None,
    split_channels: Annotated[bool, Option("--split-channels", help="Transcribe each channel apart.")] = False,
    track: Annotated[int | None, Option(min=1, help="Which of a video's audio tracks, from 1.")] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace files in --output-dir, instead of skipping.")
    ] = False,
    address: ClusterAddress = None,
) -> None:
    """Turn recordings into text."""
    from deepspeech.cli import writers
    from deepspeech.progress import progress_bar
    from deepspeech.recognize.formats import as_json
    from deepspeech.recognize.recordings import from_files

    write = choose_format(kind, line_length=line_length, lines=lines, reading_speed=reading_speed)
    if overwrite and not output_dir:
        raise InputError("--overwrite applies to --output-dir, and none was given")
    paths, names, failed = expand(files)
    outputs = []
    if output_dir:
        places = output_paths(paths, names, output_dir, kind, overwrite)
        paths, outputs = [paths[i] for i in places], list(places.values())
        if not paths:
            raise typer.Exit(int(failed))
    elif len(paths) > 1 and kind not in ("txt", "json"):
        raise InputError(f"--format {kind} needs --output-dir when there are several recordings")
    if address and STANDARD_INPUT in paths:
        raise InputError("a cluster cannot read standard input")
    recognizer, cluster = open_recognizer.on(address)

    def writer_for(i: int) -> writers.Writer:
        if outputs:
            return writers.ToFile(outputs[i], write, overwrite)
        if kind == "txt":
            return writers.Lines(
                paths[i] if paths != files or files[1:] else None, recognizer.alphabet.separator, not split_channels
            )
        return writers.Document(partial(as_json, file=str(paths[i])) if kind == "json" else write)

    recordings = partial(from_files, track=track, apart=split_channels)
    if cluster:
        absolute, job = [str(path.absolute()) for path in paths], None if outputs else f"{track} {split_channels}"
        updates = _as_updates(cluster.transcribe(absolute, absolute, recordings, job))
    else:
        updates = recognizer.follow(recordings(standard_input() if x == STANDARD_INPUT else x for x in paths))
    with progress_bar("Transcribing") as report, closing(updates):
        for i in range(len(paths)):
            writer = writer_for(i)
            while not isinstance(update := next(updates), InputError) and not update.transcript:
                if update.segment:
                    writer.add(update.segment)
                report((i + update.share) / len(paths))
            try:
                if isinstance(update, InputError):
                    raise update
                if update.transcript:
                    writer.finish(update.transcript)
            except InputError as error:
                writer.abandon()
                log.error("%s", error)
                failed = True
    if cluster:
        cluster.finish()
    raise typer.Exit(int(failed))


def _as_updates(results: Iterable["Transcript | InputError"]) -> Generator["Update | InputError"]:
    from deepspeech.recognize.recognizer import Update

    for result in results:
        if isinstance(result, InputError):
            yield result
        else:
            yield from (Update(segment, 1.0, None) for segment in result.segments)
            yield Update(None, 1.0, result)
