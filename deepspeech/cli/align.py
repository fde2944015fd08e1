import os
from pathlib import Path
from typing import Annotated

from typer import Argument

from deepspeech.cli.options import Format, OpenRecognizer, check_format, with_recognizer
from deepspeech.errors import InputError


@with_recognizer("model", "device", "threads", lm=None)
def align(
    open_recognizer: OpenRecognizer,
    audio: Annotated[Path, Argument(help="A recording.")],
    text: Annotated[str, Argument(help="A text file, or the words themselves.")],
    kind: Format = "tsv",
) -> None:
    """Find when each word of a known text is spoken."""
    from deepspeech.data import Utterance
    from deepspeech.data.rows import read_lines
    from deepspeech.recognize.formats import FORMATS
    from deepspeech.recognize.labelling import align_any_script

    check_format(kind)
    if os.path.exists(text) or text.lower().endswith(".txt") or (os.sep in text and " " not in text):  # noqa: PTH110
        text = "".join(read_lines(Path(text)))
    recognizer = open_recognizer()
    if not (words := recognizer.normalize(text)):
        raise InputError("the text has no words")
    print(FORMATS[kind](align_any_script(recognizer, Utterance(str(audio), text, str(audio)), words)), end="")
