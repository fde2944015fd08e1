"""Opening a model with the back end that runs its network."""

import logging
import sys
from typing import NamedTuple

from deepspeech.acoustic import Acoustic
from deepspeech.acoustic.hub_vocabulary import language_code
from deepspeech.errors import InputError, require_extra
from deepspeech.files import PathLike
from deepspeech.folder import BUNDLED, HUB, ModelFolder, named_folder
from deepspeech.folder.names import DEFAULT, HubModel, locate
from deepspeech.text import AUTO, NO_RULES, choose_language

log = logging.getLogger(__name__)


class Model(NamedTuple):
    acoustic: Acoustic
    folder: ModelFolder | None
    name: str


def open_model(name: PathLike | None, device: str, threads: int | None, language: str | None = None) -> Model:
    """With no `name`, the default model, or the bundled one if the default's encoder cannot be had."""
    language = None if language == AUTO else language
    found = _default() if name is None else _find(name, language)
    model = Model(_back_end(found, device, language), None if isinstance(found, HubModel) else found, found.name)
    settings = model.acoustic.settings
    if language and settings.language != language:
        asked = language_code(language) if "adapter" in settings.network else choose_language(language, [])
        if settings.language not in (None, NO_RULES, asked):
            raise InputError(f"the model {model.name} is for the language {settings.language}, not {asked}")
    if threads and not model.acoustic.one_core:
        sys.modules["torch"].set_num_threads(threads)
    return model


def _find(name: PathLike, language: str | None) -> ModelFolder | HubModel:
    return place if isinstance(place := locate(name, language), HubModel) else ModelFolder.read(*place)


def _default() -> ModelFolder:
    folder = named_folder(DEFAULT)
    try:
        folder.fetch()
    except InputError as error:
        remedy = f"`deepspeech models fetch {DEFAULT}` gets the better one"
        log.warning("%s. Using the %s model, which makes far more errors; %s", error, BUNDLED, remedy)
        return named_folder(BUNDLED)
    return folder


def _back_end(found: ModelFolder | HubModel, device: str, language: str | None) -> Acoustic:
    if isinstance(found, HubModel):
        return _open_hub(found.name, device, found.revision, language)
    if (network := found.settings.network)["kind"] == HUB:
        return _open_hub(str(network.get("name")), device, network.get("revision"), network.get("adapter"))
    if device == "cpu":
        from deepspeech.acoustic.onnx_backend import OnnxAcoustic

        return OnnxAcoustic(found)
    if not device.startswith("cuda"):
        raise InputError(f"the device must be cpu, cuda or cuda:N, not {device!r}")
    if found.settings.is_hybrid:
        raise InputError(f"{found.name}: a hybrid model recognizes on the CPU only")
    require_extra("train", f"device {device}", "torch")
    from deepspeech.acoustic.torch_backend import TorchAcoustic

    return TorchAcoustic(found, device)


def _open_hub(name: str, device: str, revision: str | None, language: str | None) -> Acoustic:
    require_extra("hub", f"{name} is not a deepspeech model folder, and a Hugging Face model", "torch", "transformers")
    from deepspeech.acoustic.hub_backend import HubAcoustic

    return HubAcoustic(name, device, revision, language)
