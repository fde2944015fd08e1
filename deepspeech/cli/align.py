import os
import re
from pathlib import Path
from typing import Annotated

from typer import Argument

from deepspeech.cli.options import Format, OpenRecognizer, check_format, with_recognizer
from deepspeech.errors import InputError

FILE_NAME = re.compile(r"\S*[/\\]\S*|\S+\.[a-z]\w{1,4}|.*\.(txt|srt|vtt)", re.IGNORECASE)


@with_recognizer("model", "device", "threads", lm=None)
def align(
    open_recognizer: OpenRecognizer,
    audio: Annotated[Path, Argument(help="A recording.")],
    text: Annotated[str, Argument(help="A text or subtitle file, or the words themselves.")],
    kind: Format = "tsv",
) -> None:
    """Find when each word of a known text is spoken."""
    from deepspeech.data.subtitles import spoken_text
    from deepspeech.files import read_lines
    from deepspeech.recognize.formats import FORMATS

    check_format(kind)
    if os.path.exists(text) or FILE_NAME.fullmatch(text):  # noqa: PTH110
        text = spoken_text("".join(read_lines(Path(text))))
    recognizer = open_recognizer()
    if not recognizer.normalize(text):
        raise InputError("the text has no words")
    print(FORMATS[kind](recognizer.align(audio, text)), end="")
