"""Finding a model, and the back end that runs its network."""

import re
import sys
from pathlib import Path

from deepspeech.errors import InputError, require_extra
from deepspeech.files import PathLike
from deepspeech.folder import BUNDLED, HUB, SETTINGS, ModelFolder
from deepspeech.recognize.acoustic import Acoustic
from deepspeech.recognize.hub_vocabulary import language_code
from deepspeech.text import AUTO, choose_language

HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>\w[\w./+-]*))?")


def open_model(
    model: PathLike | None, device: str, threads: int | None, language: str | None = None
) -> tuple[Acoustic, ModelFolder | None]:
    """The back end for a model folder or a Hugging Face model, and the folder if there is one."""
    language = None if language == AUTO else language
    acoustic, folder = _open(model, device, language)
    own = acoustic.settings.language
    if language and own != language:
        asked = language_code(language) if "adapter" in acoustic.settings.network else choose_language(language, [])
        if own not in (None, "und", asked):
            raise InputError(f"{model or 'the bundled model'} is for the language {own}, not {asked}")
    if threads and not acoustic.one_core:
        sys.modules["torch"].set_num_threads(threads)
    return acoustic, folder


def _open(model: PathLike | None, device: str, language: str | None) -> tuple[Acoustic, ModelFolder | None]:
    model = BUNDLED if model is None else model
    path = Path(model)
    if (path / "config.json").exists() and not (path / SETTINGS).exists():
        return _open_hub(str(path.absolute()), device, None, language), None
    # A mistyped path under a folder that exists is an error, not a name to ask the hub for.
    if isinstance(model, str) and (hub := HUB_NAME.fullmatch(model)) and not Path(hub["name"]).parent.exists():
        return _open_hub(hub["name"], device, hub["revision"], language), None
    folder = ModelFolder.open(model, language and re.split("[-_]", language.lower())[0])
    if (network := folder.settings.network)["kind"] == HUB:
        return _open_hub(str(network.get("name")), device, network.get("revision"), network.get("adapter")), folder
    if device == "cpu":
        from deepspeech.recognize.onnx_backend import OnnxAcoustic

        return OnnxAcoustic(folder), folder
    if not device.startswith("cuda"):
        raise InputError(f"the device must be cpu, cuda or cuda:N, not {device!r}")
    require_extra("train", f"device {device}", "torch")
    from deepspeech.recognize.torch_backend import TorchAcoustic

    return TorchAcoustic(folder, device), folder


def _open_hub(name: str, device: str, revision: str | None, language: str | None) -> Acoustic:
    require_extra("hub", f"{name} is not a deepspeech model folder, and a Hugging Face model", "torch", "transformers")
    from deepspeech.recognize.hub_backend import HubAcoustic

    return HubAcoustic(name, device, revision, language)
