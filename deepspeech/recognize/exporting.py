"""Writing any model as a folder that the base install runs."""

from dataclasses import replace
from pathlib import Path

from deepspeech.errors import InputError
from deepspeech.files import new_folder
from deepspeech.folder import EXPORTED, GRAPH, HUB, write_folder
from deepspeech.folder.int8 import SCALE, quantized
from deepspeech.recognize.backends import open_model
from deepspeech.recognize.ensemble import Ensemble
from deepspeech.recognize.recognizer import Recognizer


def export(recognizer: Recognizer, path: Path, int8: bool) -> None:
    """The folder gets the recognizer's language model, with its weights."""
    if isinstance(recognizer.acoustic, Ensemble):
        raise InputError("export takes one model")
    settings, source = replace(recognizer.settings, lm=None, alpha=None, beta=None), recognizer.folder
    with new_folder(path) as draft:
        if source is None or settings.network["kind"] == HUB:
            from deepspeech.recognize.hub_backend import HubAcoustic
            from deepspeech.recognize.hub_export import trace

            assert isinstance(recognizer.acoustic, HubAcoustic)
            weights, graph = trace(recognizer.acoustic)
            settings = replace(settings, network=settings.network | {"kind": EXPORTED})
        else:
            weights, graph = source.weights(), (source.path / GRAPH).read_bytes()
            if any(name.endswith(SCALE) for name in weights):
                raise InputError(f"{source.path}: it is int8 already")
        folder = write_folder(draft, settings, *(quantized(weights, graph) if int8 else (weights, graph)))
        if recognizer.lm_path:
            folder.with_lm(recognizer.lm_path, recognizer.decoder.alpha, recognizer.decoder.beta)
        open_model(draft, "cpu", 1)  # which runs it once
