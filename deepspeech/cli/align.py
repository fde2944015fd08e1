import logging
import os
import re
from pathlib import Path
from typing import Annotated

from typer import Argument

from deepspeech.cli.options import (
    Format,
    LineCount,
    LineLength,
    OpenRecognizer,
    ReadingSpeed,
    choose_format,
    with_recognizer,
)
from deepspeech.errors import InputError

FILE_NAME = re.compile(r"\S*[/\\]\S*|\S+\.[a-z]\w{1,4}|.*\.(txt|srt|vtt)", re.IGNORECASE)
log = logging.getLogger(__name__)


@with_recognizer("model", "language", "spoken", "device", "threads", lm=None)
def align(
    open_recognizer: OpenRecognizer,
    audio: Annotated[Path, Argument(help="A recording.")],
    text: Annotated[str, Argument(help="A text or subtitle file, or the words themselves.")],
    kind: Format = "tsv",
    line_length: LineLength = None,
    lines: LineCount = None,
    reading_speed: ReadingSpeed = None,
) -> None:
    """Find when each word of a known text is spoken."""
    from deepspeech.recognize.alignment import known_text
    from deepspeech.tools.labelling import mismatches

    write = choose_format(kind, line_length=line_length, lines=lines, reading_speed=reading_speed)
    script = known_text(Path(text) if os.path.exists(text) or FILE_NAME.fullmatch(text) else text)  # noqa: PTH110
    if script.subtitles and (line_length or lines or reading_speed):
        raise InputError("subtitles keep their own cues and lines; give their text alone to have it laid out anew")
    recognizer = open_recognizer()
    if not recognizer.normalize(script.text):
        raise InputError("the text has no words")
    aligned = recognizer.align_script(audio, script)
    if not aligned.words:
        raise InputError(f"{audio}: it does not seem to say any of the text")
    for mismatch in mismatches(aligned):
        log.warning("%s: %s", audio, mismatch)
    print(write(aligned), end="")
