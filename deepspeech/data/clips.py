"""An utterance's samples."""

import logging
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from deepspeech import audio
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data.shards.members import reader_for
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError

OVERRUN = 0.5  # seconds by which a span may pass the end: stated lengths are often rounded up
log = logging.getLogger(__name__)


class ClipReader:
    """Spans of one recording, read in `reading_order`, cost one decoding. With `strict`, damage is an error.

    `data` are the bytes of the one member of a shard that is to be read.
    """

    def __init__(self, strict: bool = False, data: bytes | None = None) -> None:
        self._strict, self._data = strict, data
        self._cursor: _Cursor | None = None

    def blocks(self, utterance: Utterance) -> Iterable[np.ndarray]:
        if utterance.problem:
            raise InputError(utterance.problem)
        if utterance.offset is None:
            return self._whole(utterance)
        start, cursor = round(utterance.offset * SAMPLE_RATE), self._cursor
        if cursor is None or cursor.source != (utterance.audio, utterance.channel) or start < cursor.start:
            cursor = self._cursor = _Cursor(utterance.audio, utterance.channel)
        asked = utterance.offset + (math.inf if utterance.duration is None else utterance.duration)
        samples = cursor.read(start, asked * SAMPLE_RATE)
        end = utterance.offset + span_seconds(utterance, cursor.stop / SAMPLE_RATE)
        if lost := [span for span in cursor.reader.lost if span[0] < asked and span[1] >= utterance.offset]:
            loss = f"{utterance.audio}: {audio.describe_loss(lost)}"
            if not self._strict:
                log.warning("%s", loss)
            elif cursor.reader.damaged or _is_cut_short(lost, cursor.stop):
                raise InputError(loss)
        return [samples[: round(end * SAMPLE_RATE) - start]]

    def _whole(self, utterance: Utterance) -> Iterator[np.ndarray]:
        reader, length = reader_for(utterance.audio, self._data, strict=self._strict, channel=utterance.channel), 0
        for track in reader.tracks():
            for block in track:
                length += len(block)
                yield block
        if self._strict and _is_cut_short(reader.lost, length):
            raise InputError(f"{utterance.audio}: {audio.describe_loss(reader.lost)}")

    def read(self, utterance: Utterance) -> np.ndarray:
        return np.concatenate([np.zeros(0, np.float32), *self.blocks(utterance)])


class _Cursor:
    """Moves forward through a recording, and holds only its samples from `start` to `stop`."""

    def __init__(self, path: str, channel: int | None) -> None:
        self.source, self.reader, self.start, self.stop = (path, channel), reader_for(path, channel=channel), 0, 0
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


def _is_cut_short(lost: Sequence[tuple[float, float]], samples: int) -> bool:
    """Whether the file ends before its header says. A gap inside it may be a pause that a recorder left out."""
    return any(end > samples / SAMPLE_RATE + OVERRUN for _, end in lost)


def reading_order(utterances: Sequence[Utterance]) -> list[int]:
    places = [(row.audio, row.channel or 0, row.offset or 0) for row in utterances]
    return sorted(range(len(utterances)), key=places.__getitem__)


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
