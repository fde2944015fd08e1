"""The one exception for faults that the user can mend."""

import shlex
import sys
from importlib.util import find_spec


class InputError(ValueError):
    """A file, option or array cannot be used. The message is one line that names it and the cause."""


class Cancelled(Exception):
    """The caller has set the `cancel` event."""


def require_training(purpose: str) -> None:
    require_extra("train", purpose, "torch", "hydra", "onnx", "onnxscript", "tensorboard", "soundfile")


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if not all(find_spec(module) for module in modules):
        # This interpreter's pip finds the distribution installed, however it came, and adds only what the extra lists.
        command = f'{shlex.quote(sys.executable)} -m pip install "deepspeech-ctc[{extra}]"'
        raise InputError(f"{purpose} needs the {extra} extra: run {command}")


def first_line(error: BaseException) -> str:
    """What another library's exception says, cut to fit in a one-line message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
