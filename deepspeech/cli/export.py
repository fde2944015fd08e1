from pathlib import Path
from typing import Annotated

from typer import Option

from deepspeech.cli.options import OpenRecognizer, with_recognizer


@with_recognizer("model", "language", "lm", "alpha", "beta", spoken=True)
def export(
    open_recognizer: OpenRecognizer,
    output: Annotated[Path, Option(help="The new model folder.")],
    int8: Annotated[bool, Option("--int8/--float32", help="How to store and run the dense layers.")] = True,
) -> None:
    """Write a model as a self-contained int8 folder, which needs no network and no PyTorch."""
    from deepspeech.files import check_unused
    from deepspeech.tools import exporting

    check_unused(output)
    exporting.export(open_recognizer(), output, int8)
    print(output)
