"""An utterance's samples."""

import logging
import math
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from deepspeech import audio
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError

OVERRUN = 0.5  # seconds by which a span may pass the end: stated lengths are often rounded up
log = logging.getLogger(__name__)


class ClipReader:
    """Spans of one recording, read in `reading_order`, cost one decoding. With `strict`, damage is an error."""

    def __init__(self, strict: bool = False) -> None:
        self._strict = strict
        self._cursor: _Cursor | None = None

    def blocks(self, utterance: Utterance) -> Iterable[np.ndarray]:
        if utterance.problem:
            raise InputError(utterance.problem)
        if utterance.offset is None:
            return audio.read_blocks(utterance.audio, strict=self._strict)
        start, cursor = round(utterance.offset * SAMPLE_RATE), self._cursor
        if cursor is None or cursor.reader.name != utterance.audio or start < cursor.start:
            cursor = self._cursor = _Cursor(utterance.audio)
        asked = utterance.offset + (math.inf if utterance.duration is None else utterance.duration)
        samples = cursor.read(start, asked * SAMPLE_RATE)
        end = utterance.offset + span_seconds(utterance, cursor.stop / SAMPLE_RATE)
        if lost := [span for span in cursor.reader.lost if span[0] < asked and span[1] >= utterance.offset]:
            loss = f"{utterance.audio}: {audio.describe_loss(lost)}"
            if not self._strict:
                log.warning("%s", loss)
            elif cursor.reader.damaged:
                raise InputError(loss)
        return [samples[: round(end * SAMPLE_RATE) - start]]

    def read(self, utterance: Utterance) -> np.ndarray:
        return np.concatenate([np.zeros(0, np.float32), *self.blocks(utterance)])


class _Cursor:
    """Moves forward through a recording, and holds only its samples from `start` to `stop`."""

    def __init__(self, path: str) -> None:
        self.reader, self.start, self.stop = audio.Reader(path), 0, 0
        self._tracks, self._held = self.reader.tracks(), deque[np.ndarray]()
        self._blocks: audio.Track | None = None
        self._error: InputError | None = None

    def read(self, start: int, stop: float) -> np.ndarray:
        """From `start` to at least `stop`, if the recording is that long."""
        while True:
            while self._held and self.start + len(self._held[0]) <= start:
                self.start += len(self._held.popleft())
            if self.stop > stop or (block := self._next()) is None:
                return np.concatenate([np.zeros(0, np.float32), *self._held])[start - self.start :]
            self._held.append(block)
            self.stop += len(block)

    def _next(self) -> np.ndarray | None:
        if self._error is None:
            try:
                self._blocks = self._blocks or next(self._tracks)
                return next(self._blocks, None)
            except InputError as error:
                self._error = error
        raise self._error


def reading_order(utterances: Sequence[Utterance]) -> list[int]:
    return sorted(range(len(utterances)), key=lambda i: (utterances[i].audio, utterances[i].offset or 0))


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
