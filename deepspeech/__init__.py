"""End-to-end CTC speech recognition."""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepspeech.errors import Cancelled, InputError

if TYPE_CHECKING:
    from deepspeech import decode, lm
    from deepspeech.api import evaluate, train
    from deepspeech.recognize import Recognizer, Segment, Stream, Transcript, Word

# conf/ and data_prep/ install inside the package. In a checkout they lie beside it, and `python -m` runs from there.
if (Path(__file__).parents[1] / "conf/train.yaml").exists():
    __path__.append(str(Path(__file__).parents[1]))

# ONNX Runtime would otherwise store a device ID and report to Microsoft as it loads, before it can be told not to.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["Cancelled", "InputError", "Recognizer", "Segment", "Stream", "Transcript", "Word"]
__all__ += ["decode", "evaluate", "lm", "train"]


def __getattr__(name: str) -> Any:
    # Importing on first use keeps `deepspeech --help` clear of numba and ONNX Runtime.
    if name in ("decode", "lm", "recognize"):
        return import_module(f"deepspeech.{name}")
    if name in ("evaluate", "train"):
        return getattr(import_module("deepspeech.api"), name)
    if name in __all__:
        return getattr(import_module("deepspeech.recognize"), name)
    raise AttributeError(f"module 'deepspeech' has no attribute {name!r}")
