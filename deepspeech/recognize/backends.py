"""Finding a model, and the back end that runs its network."""

import re
import sys
from pathlib import Path

from deepspeech.errors import InputError, require_extra
from deepspeech.files import PathLike
from deepspeech.folder import BUNDLED, HUB, SETTINGS, ModelFolder
from deepspeech.recognize.acoustic import Acoustic

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def open_model(
    model: PathLike | None, device: str, threads: int | None, language: str | None = None
) -> tuple[Acoustic, ModelFolder | None]:
    """The back end for a model folder or a Hugging Face model, and the folder if there is one."""
    acoustic, folder = _open(model, device, language)
    if language and acoustic.settings.language not in (None, "und", language):
        raise InputError(
            f"{model or 'the bundled model'} is for the language {acoustic.settings.language}, not {language}"
        )
    if threads and not acoustic.one_core:
        sys.modules["torch"].set_num_threads(threads)
    return acoustic, folder


def _open(model: PathLike | None, device: str, language: str | None) -> tuple[Acoustic, ModelFolder | None]:
    model = BUNDLED if model is None else model
    path = Path(model)
    is_hub_folder = (path / "config.json").exists() and not (path / SETTINGS).exists()
    # A mistyped path under a folder that exists is an error, not a name to ask the hub for.
    if is_hub_folder or (isinstance(model, str) and HUB_NAME.fullmatch(model) and not path.parent.exists()):
        return _open_hub(str(path.absolute() if is_hub_folder else model), device), None
    folder = ModelFolder.open(model, language)
    if folder.settings.network["kind"] == HUB:
        return _open_hub(str(folder.settings.network.get("name")), device), folder
    if device == "cpu":
        from deepspeech.recognize.onnx_backend import OnnxAcoustic

        return OnnxAcoustic(folder), folder
    if not device.startswith("cuda"):
        raise InputError(f"the device must be cpu, cuda or cuda:N, not {device!r}")
    require_extra("train", f"device {device}", "torch")
    from deepspeech.recognize.torch_backend import TorchAcoustic

    return TorchAcoustic(folder, device), folder


def _open_hub(name: str, device: str) -> Acoustic:
    require_extra("hub", f"{name} is not a deepspeech model folder, and a Hugging Face model", "torch", "transformers")
    from deepspeech.recognize.hub_backend import HubAcoustic

    return HubAcoustic(name, device)
