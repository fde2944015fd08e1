import logging
import os
import re
from pathlib import Path
from typing import Annotated

from typer import Argument

from deepspeech.cli.options import Format, OpenRecognizer, check_format, with_recognizer
from deepspeech.errors import InputError

FILE_NAME = re.compile(r"\S*[/\\]\S*|\S+\.[a-z]\w{1,4}|.*\.(txt|srt|vtt)", re.IGNORECASE)
log = logging.getLogger(__name__)


@with_recognizer("model", "language", "device", "threads", lm=None)
def align(
    open_recognizer: OpenRecognizer,
    audio: Annotated[Path, Argument(help="A recording.")],
    text: Annotated[str, Argument(help="A text or subtitle file, or the words themselves.")],
    kind: Format = "tsv",
) -> None:
    """Find when each word of a known text is spoken."""
    from deepspeech.recognize.alignment import known_text
    from deepspeech.recognize.formats import FORMATS
    from deepspeech.tools.labelling import mismatches

    check_format(kind)
    text = known_text(Path(text) if os.path.exists(text) or FILE_NAME.fullmatch(text) else text)  # noqa: PTH110
    recognizer = open_recognizer()
    if not (text := recognizer.normalize(text)):
        raise InputError("the text has no words")
    aligned = recognizer.align_normalized(audio, text)
    if not aligned.words:
        raise InputError(f"{audio}: it does not seem to say any of the text")
    for mismatch in mismatches(aligned):
        log.warning("%s: %s", audio, mismatch)
    print(FORMATS[kind](aligned), end="")
