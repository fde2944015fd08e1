"""Decoding all that a file still holds. What is lost becomes silence, so that later times stay right."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, BinaryIO

import av
import numpy as np

from deepspeech.audio.container import open_container, peek
from deepspeech.audio.samples import LOUDEST, RATES, SAMPLE_RATE, Block, block_length, is_sane
from deepspeech.audio.timeline import HEAD_BYTES, Timeline, wav_shortfall
from deepspeech.errors import InputError

ONE_LOSS = 0.2  # seconds: losses this near are told as one


class Decoding:
    """One pass over a file's best audio stream."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file, self._name = file, name
        self.stated_seconds: float | None = None
        self.channels = 1
        self.lost: list[tuple[float, float]] = []  # from and to, in seconds
        self.damaged = False  # a gap alone is no proof: some recorders leave out their silences

    def blocks(self) -> Iterator[Block]:
        rate, position, sound = SAMPLE_RATE, 0.0, False
        # Broadcasts and joined files change their rate and channels midway.
        for form, run in groupby(self._frames(), _form):
            parts: Iterable[np.ndarray]
            if form is None:
                parts = _silence(sum(run), rate)
            else:
                rate, channels, *_ = form
                self.channels = max(self.channels, channels)
                parts = _joined(run, channels, block_length(rate, channels))
            for samples in parts:
                if not is_sane(samples):
                    good = np.abs(samples) < LOUDEST
                    first, last = np.flatnonzero(~good.all(1))[[0, -1]].tolist()
                    self._lose(position + first / rate, position + (last + 1) / rate)
                    samples, self.damaged = np.where(good, samples, 0), True
                    sound = sound or bool(samples.any())
                else:
                    sound = True
                position += len(samples) / rate
                yield rate, samples
        if self.lost and not sound:
            raise InputError(f"{self._name}: the audio is damaged and none of it can be decoded")

    def _frames(self) -> Iterator[Any]:
        """Frames, and between them the seconds of each gap."""
        head, size = peek(self._file, HEAD_BYTES)
        with open_container(self._file, self._name) as container:
            stream: Any = container.streams.best("audio") or container.streams.audio[0]
            if stream.codec_context is None:
                raise InputError(f"{self._name}: FFmpeg has no decoder for the file's audio codec")
            self.stated_seconds = container.duration and container.duration / av.time_base
            self.channels = max(stream.codec_context.layout.nb_channels, 1)
            timeline, failed = Timeline(container, stream), False
            for frame in _packet_by_packet(container, stream, timeline, head[:4] == b"RIFX"):
                if frame is not None and frame.sample_rate not in RATES and not timeline.position:
                    rate = frame.sample_rate
                    raise InputError(f"{self._name}: the header is damaged: it gives a sample rate of {rate} Hz")
                if frame is None or frame.sample_rate not in RATES:
                    failed = self.damaged = True
                    continue
                if not timeline.position and (lead := timeline.lead(frame)):
                    yield lead
                start = timeline.position
                if (gap := timeline.gap_before(frame, failed)) or failed:
                    self._lose(start, start + gap)
                    yield gap
                failed = False
                yield frame
            self.damaged |= bool(shortfall := wav_shortfall(head, size))
            end = max(timeline.position * shortfall, timeline.stated_end(head), timeline.position)
            if failed or shortfall or end > timeline.position:
                self._lose(timeline.position, end)

    def _lose(self, start: float, end: float) -> None:
        if self.lost and 0 <= start - self.lost[-1][1] < ONE_LOSS:
            start = self.lost.pop()[0]
        self.lost.append((round(start, 2), round(end, 2)))


def _packet_by_packet(
    container: Any, stream: Any, timeline: Timeline, big_endian: bool
) -> Iterator[av.AudioFrame | None]:
    """None stands for a damaged packet, which loses only itself."""
    decoder = _big_endian(stream.codec_context) if big_endian else stream.codec_context
    for other in container.streams:
        if other.index != stream.index:
            other.discard = av.stream.Discard.all
    try:
        for packet in container.demux(stream):
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                frames = [None]
            timeline.count(packet, frames != [None])
            yield from frames
    except av.FFmpegError:
        yield None


def _form(frame: Any) -> tuple[int, int, str, str] | None:
    if isinstance(frame, float):
        return None
    return frame.sample_rate, frame.layout.nb_channels, frame.layout.name, frame.format.name


def _joined(frames: Iterable[av.AudioFrame], channels: int, length: int) -> Iterator[np.ndarray]:
    def read() -> np.ndarray:
        frame: Any = queue.read()
        return np.asarray(frame.to_ndarray().T if frame.format.is_planar else frame.to_ndarray().reshape(-1, channels))

    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= length:
            yield read()
    if queue.samples:
        yield read()


def _silence(seconds: float, rate: int) -> Iterator[np.ndarray]:
    total, length = round(seconds * rate), block_length(rate, 1)
    return (np.zeros((min(total - start, length), 1), np.int16) for start in range(0, total, length))


def _big_endian(context: Any) -> Any:
    """FFmpeg parses a RIFX header but decodes the samples as little-endian, which gives loud noise."""
    if not context.name.endswith("le"):
        return context
    swapped: Any = av.CodecContext.create(context.name.removesuffix("le") + "be", "r")
    swapped.sample_rate, swapped.layout = context.sample_rate, context.layout
    return swapped
