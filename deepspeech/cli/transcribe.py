import logging
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from deepspeech.cli.options import ClusterAddress, OpenRecognizer, standard_input, with_recognizer
from deepspeech.cli.outputs import Formats, LineCount, LineLength, OutputDir, Outputs, Overwrite, ReadingSpeed
from deepspeech.cli.recordings import STANDARD_INPUT, expand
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
    kinds: Formats = None,
    line_length: LineLength = None,
    lines: LineCount = None,
    reading_speed: ReadingSpeed = None,
    output_dir: OutputDir = None,
    split_channels: Annotated[bool, Option("--split-channels", help="Transcribe each channel apart.")] = False,
    track: Annotated[int | None, Option(min=1, help="Which of a video's audio tracks, from 1.")] = None,
    start: Annotated[str | None, Option(help="Begin here, in seconds or as h:mm:ss.")] = None,
    end: Annotated[str | None, Option(help="Stop here.")] = None,
    overwrite: Overwrite = False,
    address: ClusterAddress = None,
) -> None:
    """Turn recordings into text, or fill in the empty intervals of ELAN and Praat files."""
    from deepspeech.cli import filling, writers
    from deepspeech.progress import progress_bar
    from deepspeech.recognize.recordings import from_files

    layout = {"line_length": line_length, "lines": lines, "reading_speed": reading_speed}
    outputs = Outputs(kinds or ["txt"], output_dir, overwrite, **layout)
    reading: dict[str, Any] = {"split_channels": split_channels, "track": track, **_times(start=start, end=end)}
    if any(map(filling.is_annotation, files)):
        if kinds or address or any(reading.values()):
            raise InputError("an annotation file keeps its own format and times, and is filled in on this machine")
        raise typer.Exit(filling.fill_all(open_recognizer, files, output_dir, overwrite))
    found, names, failed = expand(files)
    if not (wanted := outputs.wanted(found, names)):
        raise typer.Exit(int(failed))
    paths = [found[i] for i in wanted]
    if address and STANDARD_INPUT in paths:
        raise InputError("a cluster cannot read standard input")
    recognizer, cluster = open_recognizer.on(address)

    def writer_for(i: int) -> writers.Writer:
        if output_dir or outputs.kinds != ["txt"]:
            return writers.Whole(lambda transcript: outputs.write(wanted[i], replace(transcript, file=str(paths[i]))))
        name = paths[i] if paths != files or files[1:] else None
        return writers.Lines(name, recognizer.alphabet.separator, not split_channels)

    recordings: Any = partial(from_files, **reading)
    if cluster:
        absolute, job = [str(path.absolute()) for path in paths], None if output_dir else str(reading)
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


def _times(**given: str | None) -> dict[str, float | None]:
    from deepspeech.data.rows import as_seconds

    try:
        return {name: as_seconds(value) for name, value in given.items()}
    except ValueError:
        raise InputError("--start and --end take seconds, or h:mm:ss") from None


def _as_updates(results: Iterable["Transcript | InputError"]) -> Generator["Update | InputError"]:
    from deepspeech.recognize.recognizer import Update

    for result in results:
        if isinstance(result, InputError):
            yield result
        else:
            yield from (Update(segment, 1.0, None) for segment in result.segments)
            yield Update(None, 1.0, result)
