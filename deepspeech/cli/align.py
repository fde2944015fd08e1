import logging
import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from deepspeech.cli.options import OpenRecognizer, with_recognizer
from deepspeech.cli.outputs import Formats, LineCount, LineLength, OutputDir, Outputs, Overwrite, ReadingSpeed
from deepspeech.cli.recordings import expand
from deepspeech.errors import InputError

FILE_NAME = re.compile(r"\S*[/\\]\S*|\S+\.[a-z]\w{1,4}|.*\.(txt|srt|vtt|ass|ssa|ttml|dfxp|textgrid)", re.IGNORECASE)
TEXTS = (".txt", ".lab", ".srt", ".vtt", ".ass", ".ttml", ".TextGrid")  # beside a recording; the first found counts
log = logging.getLogger(__name__)


@with_recognizer("model", "language", "spoken", "device", "threads", lm=None)
def align(
    open_recognizer: OpenRecognizer,
    audio: Annotated[Path, Argument(help="A recording, or a folder of them.")],
    text: Annotated[
        str | None, Argument(help="A text or subtitle file, or the words. [default: the file beside each recording]")
    ] = None,
    kinds: Formats = None,
    line_length: LineLength = None,
    lines: LineCount = None,
    reading_speed: ReadingSpeed = None,
    output_dir: OutputDir = None,
    overwrite: Overwrite = False,
) -> None:
    """Find when each word of a known text is spoken."""
    from deepspeech.recognize.alignment import known_text
    from deepspeech.tools.labelling import mismatches

    layout = {"line_length": line_length, "lines": lines, "reading_speed": reading_speed}
    outputs, opened = Outputs(kinds or ["tsv"], output_dir, overwrite, **layout), cache(open_recognizer)
    if text is not None and audio.is_dir():
        raise InputError(f"{audio}: in a folder, each recording's text is the file beside it")
    paths, names, failed = expand([audio])
    texts: list[Path | str] = list(map(_beside, paths))
    if text is not None:
        texts = [Path(text) if os.path.exists(text) or FILE_NAME.fullmatch(text) else text]  # noqa: PTH110
    for i in outputs.wanted(paths, names, [x for x in texts if isinstance(x, Path)]):
        try:
            script = known_text(texts[i])
            if script.subtitles and outputs.layout:
                raise InputError("subtitles keep their own cues and lines; give their text alone to lay it out anew")
            if not opened().normalize(script.text):
                raise InputError(f"{paths[i]}: the text has no words")
            if not (aligned := opened().align_script(paths[i], script)).words:
                raise InputError(f"{paths[i]}: it does not seem to say any of the text")
            for mismatch in mismatches(aligned):
                log.warning("%s: %s", paths[i], mismatch)
            outputs.write(i, aligned)
        except InputError as error:
            log.error("%s", error)
            failed = True
    raise typer.Exit(int(failed))


def _beside(recording: Path) -> Path:
    return next(filter(Path.exists, map(recording.with_suffix, TEXTS)), recording.with_suffix(TEXTS[0]))
