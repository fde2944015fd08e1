"""An utterance's samples."""

from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np

from deepspeech import audio
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError

OVERRUN = 0.5  # seconds by which a span may pass the end: stated lengths are often rounded up


class ClipReader:
    """Keeps the last recording, so that its spans, read one after another, cost one decoding."""

    def __init__(self, strict: bool = False) -> None:
        self._strict = strict
        self._whole = lru_cache(1)(partial(_read_or_error, strict=strict))

    def blocks(self, utterance: Utterance) -> Iterable[np.ndarray]:
        if utterance.problem:
            raise InputError(utterance.problem)
        if utterance.offset is None:
            return audio.read_blocks(utterance.audio, strict=self._strict)
        samples = self._whole(utterance.audio)
        if isinstance(samples, InputError):
            raise samples
        end = utterance.offset + span_seconds(utterance, len(samples) / SAMPLE_RATE)
        return [samples[round(utterance.offset * SAMPLE_RATE) : round(end * SAMPLE_RATE)]]

    def read(self, utterance: Utterance) -> np.ndarray:
        return np.concatenate([np.zeros(0, np.float32), *self.blocks(utterance)])


def span_seconds(utterance: Utterance, recording_seconds: float) -> float:
    if utterance.offset is None:
        return recording_seconds
    end = recording_seconds if utterance.duration is None else utterance.offset + utterance.duration
    if max(end - OVERRUN, utterance.offset) > recording_seconds:
        span = f"{utterance.offset:g} to {end:g} s"
        raise InputError(
            f"{utterance.audio}: the row asks for {span}, but the recording ends at {recording_seconds:.2f} s"
        )
    return min(end, recording_seconds) - utterance.offset


def _read_or_error(path: str, strict: bool) -> np.ndarray | InputError:
    try:
        return audio.read(path, strict)
    except InputError as error:
        return error
