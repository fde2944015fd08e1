from pathlib import Path
from typing import Annotated

from typer import Option

from deepspeech.cli.options import OpenRecognizer, with_recognizer
from deepspeech.errors import require_extra


@with_recognizer("model", "language", "lm", "alpha", "beta")
def export(
    open_recognizer: OpenRecognizer,
    output: Annotated[Path, Option(help="The new model folder.")],
    int8: Annotated[bool, Option("--int8/--float32", help="How to store and run the dense layers.")] = True,
) -> None:
    """Write a smaller, faster copy of a model, or a Hugging Face model as a folder that needs no PyTorch."""
    from deepspeech.files import check_unused
    from deepspeech.recognize import exporting

    require_extra("hub", "export", "onnx")
    check_unused(output)
    exporting.export(open_recognizer(), output, int8)
    print(output)
