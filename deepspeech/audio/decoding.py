"""Decoding all that a file still holds. What is lost becomes silence, so that later times stay right."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, BinaryIO

import av
import numpy as np

from deepspeech.audio.container import open_container, peek
from deepspeech.audio.samples import LOUDEST, RATES, Block, block_length, is_sane
from deepspeech.errors import InputError

UNKNOWN_SIZE = 0x7F00_0000  # bytes
LEAST_GAP, LARGEST_GAP = 0.2, 30.0  # seconds; outside these, a jump in the timestamps is jitter or a new clock
RESTART = 2.0  # seconds by which timestamps go back when their clock starts anew
DRIFT = 0.01  # the share of their disagreement by which the timestamps and the count of samples meet at each frame
CLOCKED = ("matroska", "mov", "ogg", "mpeg", "flv", "flac")  # the formats that store their timestamps
EXACT_LENGTHS = ("flac", "mov")  # the formats whose stated length is not an estimate


class Decoding:
    """One pass over a file's best audio stream."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file, self._name = file, name
        self.stated_seconds: float | None = None
        self.channels = 1
        self.lost: list[tuple[float, float]] = []  # from and to, in seconds

    def blocks(self) -> Iterator[Block]:
        rate, position, sound = RATES[0], 0.0, False
        # Broadcasts and joined files change their rate and channels midway.
        for form, run in groupby(self._frames(), _form):
            parts: Iterable[np.ndarray]
            if form is None:
                parts = (np.zeros((round(seconds * rate), 1), np.int16) for seconds in run)
            else:
                rate, channels, _ = form
                parts = _joined(run, channels, block_length(rate, channels))
            for samples in parts:
                if not is_sane(samples):
                    good = np.abs(samples) < LOUDEST
                    first, last = np.flatnonzero(~good.all(1))[[0, -1]].tolist()
                    self._lose(position + first / rate, position + (last + 1) / rate)
                    samples = np.where(good, samples, 0)
                    sound = sound or bool(samples.any())
                else:
                    sound = True
                position += len(samples) / rate
                yield rate, samples
        if self.lost and not sound:
            raise InputError(f"{self._name}: the audio is damaged and none of it can be decoded")

    def _frames(self) -> Iterator[Any]:
        """Frames, and between them the seconds of each gap."""
        head, size = peek(self._file)
        with open_container(self._file, self._name) as container:
            stream: Any = container.streams.best("audio") or container.streams.audio[0]
            if stream.codec_context is None:
                raise InputError(f"{self._name}: FFmpeg has no decoder for the file's audio codec")
            self.stated_seconds = container.duration and container.duration / av.time_base
            self.channels = max(stream.codec_context.layout.nb_channels, 1)
            position, filled, offset, failed = 0.0, 0.0, None, 0
            has_clock = container.format.name.startswith(CLOCKED)
            for frame in _packet_by_packet(container, stream, head[:4] == b"RIFX"):
                if frame is not None and frame.sample_rate not in RATES and not position:
                    rate = frame.sample_rate
                    raise InputError(f"{self._name}: the header is damaged: it gives a sample rate of {rate} Hz")
                if frame is None or frame.sample_rate not in RATES:
                    failed += 1
                    continue
                gap, time = failed * frame.samples / frame.sample_rate, frame.time if has_clock else None
                if time is not None:
                    offset = time - position if offset is None else offset
                    gap = time - offset - position
                    if not (0 if failed else LEAST_GAP) < gap <= LARGEST_GAP:
                        offset, gap = offset + (gap if abs(gap) > RESTART else DRIFT * gap), 0.0
                if gap or failed:
                    gap = max(min(gap, LARGEST_GAP + position - 2 * filled), 0.0)  # a small file cannot swell
                    self._lose(position, position + gap)
                    yield gap
                position, filled, failed = position + gap + frame.samples / frame.sample_rate, filled + gap, 0
                yield frame
            end = max(position * _wav_shortfall(head, size), _exact_seconds(container, stream) - 0.5)
            if failed or end > position:
                self._lose(position, max(end, position))

    def _lose(self, start: float, end: float) -> None:
        if self.lost and 0 <= start - self.lost[-1][1] < LEAST_GAP:
            start = self.lost.pop()[0]
        self.lost.append((round(start, 2), round(end, 2)))


def _packet_by_packet(container: Any, stream: Any, big_endian: bool) -> Iterator[av.AudioFrame | None]:
    """None stands for a damaged packet, which loses only itself."""
    decoder = _big_endian(stream.codec_context) if big_endian else stream.codec_context
    for other in container.streams:
        if other.index != stream.index:
            other.discard = av.stream.Discard.all
    try:
        for packet in container.demux(stream):
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:
                yield None
    except av.FFmpegError:
        yield None


def _form(frame: Any) -> tuple[int, int, str] | None:
    return None if isinstance(frame, float) else (frame.sample_rate, frame.layout.nb_channels, frame.format.name)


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


def _exact_seconds(container: Any, stream: Any) -> float:
    exact = container.format.name.startswith(EXACT_LENGTHS) and stream.duration
    return float(stream.duration * stream.time_base) if exact else 0.0


def _wav_shortfall(head: bytes, size: int) -> float:
    """A cut WAV's stated size over its real one, or 0. Some recorders state a huge size, or one a little off."""
    stated = int.from_bytes(head[4:], "little")
    return stated / size if head[:4] == b"RIFF" and 1.01 * size + 1024 < stated < UNKNOWN_SIZE else 0.0


def _big_endian(context: Any) -> Any:
    """FFmpeg parses a RIFX header but decodes the samples as little-endian, which gives loud noise."""
    if not context.name.endswith("le"):
        return context
    swapped: Any = av.CodecContext.create(context.name.removesuffix("le") + "be", "r")
    swapped.sample_rate, swapped.layout = context.sample_rate, context.layout
    return swapped
