"""Writing any model as a folder that the base install runs."""

from dataclasses import replace
from pathlib import Path

import safetensors.numpy

from deepspeech.acoustic.opening import open_model
from deepspeech.errors import InputError, require_extra
from deepspeech.files import new_folder, replacing
from deepspeech.folder import ENCODER, EXPORTED, GRAPH, HUB, ModelFolder, write_folder
from deepspeech.folder.int8 import SCALE, Weights, quantized
from deepspeech.folder.tagger import copy_tagger
from deepspeech.recognize.recognizer import Recognizer


def export(recognizer: Recognizer, path: Path, int8: bool) -> None:
    """The folder gets the recognizer's language model, with its weights."""
    if recognizer.ensemble:
        raise InputError("export takes one model")
    if recognizer.settings.is_hybrid:
        raise InputError("a hybrid's folder is in int8 and runs in the base install as it is")
    settings, source = replace(recognizer.settings, lm=None, alpha=None, beta=None), recognizer.folder
    with new_folder(path) as draft:
        if source is None or settings.network["kind"] == HUB:
            from deepspeech.acoustic.hub_backend import HubAcoustic
            from deepspeech.acoustic.hub_export import trace

            assert isinstance(recognizer.backend, HubAcoustic)
            require_extra("hub", "export", "onnx")
            weights, graph = trace(recognizer.backend)
            settings = replace(settings, network=settings.network | {"kind": EXPORTED})
        else:
            weights, graph = source.weights(), (source.path / GRAPH).read_bytes()
            if settings.encoder:
                _write_encoder(source, weights, int8, draft)
                int8 = False  # the head is so already
            elif any(name.endswith(SCALE) for name in weights):
                raise InputError(f"{source.path}: it is int8 already")
        if int8:
            require_extra("hub", "export", "onnx")
        folder = write_folder(draft, settings, *(quantized(weights, graph) if int8 else (weights, graph)))
        if recognizer.lm_path:
            folder.with_lm(recognizer.lm_path, recognizer.decoder.alpha, recognizer.decoder.beta)
        if source:
            copy_tagger(source.path, draft)
        open_model(draft, "cpu", 1)  # which runs it once


def _write_encoder(source: ModelFolder, weights: Weights, int8: bool, path: Path) -> None:
    if not int8:
        raise InputError(f"{source.name}: a model on a pretrained encoder is stored in int8 only")
    with replacing(path / ENCODER) as file:
        file.write(safetensors.numpy.save(source.encoder_weights(weights)))
