"""Decoding all that a file still holds. What is lost becomes silence, so that later times stay right."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import av
import numpy as np

from deepspeech.audio.container import open_container
from deepspeech.audio.headers import joined_parts
from deepspeech.audio.mixing import CENTRE, as_float
from deepspeech.audio.samples import LOUDEST, RATES, SAMPLE_RATE, Block, block_length, is_sane, silence
from deepspeech.audio.timeline import Timeline
from deepspeech.audio.window import Window
from deepspeech.errors import InputError

ONE_LOSS = 0.2  # seconds: losses this near are told as one
LEAST_LOSS = 0.01  # seconds
MOST_SILENCE = 24 * 3600.0  # seconds, of all a file's gaps
SILENT = 1e-3  # of full scale: a track that never passes this is empty


class Decoding:
    """One pass over an audio track: the one numbered `track`, or else the file's default, unless that is silent."""

    def __init__(self, file: Window, name: str, track: int | None = None) -> None:
        self._file, self._name, self._asked = file, name, track
        self._position = 0.0  # seconds, to the start of the part that is being read
        self.track = 1
        self.track_names: list[str] = []
        self.stated_seconds: float | None = None
        self.channels = 1
        self.has_centre: bool | None = None  # of the latest block; None if the file states no layout
        self.lost: list[tuple[float, float]] = []  # from and to, in seconds
        self.damaged = False  # a gap alone is no proof: some recorders leave out their silences

    def blocks(self) -> Iterator[Block]:
        rate, position, gaps, sound = SAMPLE_RATE, 0.0, 0.0, False
        # Broadcasts and joined files change their rate and channels midway.
        for form, run in groupby(self._frames(), _form):
            if form is None:
                seconds = sum(run)
                position, gaps = position + seconds, gaps + seconds
                if gaps > MOST_SILENCE:
                    raise InputError(
                        f"{self._name}: the gaps in the audio add up to over {MOST_SILENCE / 3600:g} hours"
                    )
                yield from silence(seconds, rate)
                continue
            rate, channels, layout, _ = form
            self.channels, self.has_centre = max(self.channels, channels), _has_centre(layout, channels)
            for samples in _joined(run, channels, block_length(rate, channels)):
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
        parts = joined_parts(self._file, self._name)
        for part in parts:
            try:
                container = open_container(part, self._name)
            except InputError:
                if part is parts[-1] and not self._position:
                    raise
                self.damaged = True
                self._lose(self._position, self._position)
                continue
            with container:
                if container.duration:
                    self.stated_seconds = self._position + container.duration / av.time_base
                yield from self._part_frames(part, container, self._choose(part, container))

    def _choose(self, part: Window, container: Any) -> Any:
        streams = container.streams.audio
        if self._asked and self._asked > len(streams):
            raise InputError(f"{self._name}: there is no audio track {self._asked}: the file has {len(streams)}")
        track = self._asked or 1
        if not self._asked and len(streams) > 1:
            default = (container.streams.best("audio") or streams[0]).index
            order = sorted(range(1, len(streams) + 1), key=lambda number: streams[number - 1].index != default)
            track = next((number for number in order if self._has_sound(part, number)), order[0])
        if len(streams) > len(self.track_names):
            self.track = track
            self.track_names = [f"{i} ({x.language})" if _has_language(x) else str(i) for i, x in enumerate(streams, 1)]
        return streams[track - 1]

    def _has_sound(self, part: Window, track: int) -> bool:
        with suppress(InputError), open_container(part, self._name) as container:
            frames = Decoding(part, self._name)._part_frames(part, container, container.streams.audio[track - 1])
            return any(np.abs(as_float(x.to_ndarray())).max(initial=0) > SILENT for x in frames if _form(x))
        return False

    def _part_frames(self, part: Window, container: Any, stream: Any) -> Iterator[Any]:
        if stream.codec_context is None:
            raise InputError(f"{self._name}: FFmpeg has no decoder for the file's audio codec")
        self.channels = max(stream.codec_context.layout.nb_channels, self.channels)
        timeline, failed, before = Timeline(part, container, stream), False, self._position
        for frame in _packet_by_packet(container, stream, timeline, part.peek(0, 4) == b"RIFX"):
            if frame is not None and frame.sample_rate not in RATES and not timeline.position:
                rate = frame.sample_rate
                raise InputError(f"{self._name}: the header is damaged: it gives a sample rate of {rate} Hz")
            if frame is None or frame.sample_rate not in RATES:
                failed = True
                continue
            if not timeline.position and (lead := timeline.lead(frame)):
                yield lead
            start, failed = before + timeline.position, failed and not timeline.in_tag
            self.damaged |= failed
            if (gap := timeline.gap_before(frame, failed)) or failed:
                self._lose(start, start + gap)
                yield gap
            failed = False
            yield frame
        self._position += timeline.position
        failed = failed and not timeline.in_tag
        if (missing := timeline.missing_end(failed)) or failed:
            self.damaged |= failed or timeline.is_cut
            self._lose(self._position, self._position + missing)

    def _lose(self, start: float, end: float) -> None:
        end = max(end, start + LEAST_LOSS)
        if self.lost and -LEAST_LOSS <= start - self.lost[-1][1] < ONE_LOSS:
            start = self.lost.pop()[0]
        self.lost.append((round(start, 2), round(end, 2)))


def _has_language(stream: Any) -> bool:
    return bool(stream.language) and stream.language.isalpha() and stream.language != "und"


def _has_centre(layout: str, channels: int) -> bool | None:
    if channels <= CENTRE:
        return False
    return None if "channels" in layout else av.AudioLayout(layout).channels[CENTRE].name == "FC"


def _packet_by_packet(
    container: Any, stream: Any, timeline: Timeline, big_endian: bool
) -> Iterator[av.AudioFrame | None]:
    """None stands for a damaged packet, which loses only itself."""
    decoder = _big_endian(stream.codec_context) if big_endian else stream.codec_context
    wanted = [stream, *timeline.pictures]
    for other in container.streams:
        if all(other.index != one.index for one in wanted):
            other.discard = av.stream.Discard.all
    try:
        for packet in container.demux(wanted):
            if timeline.pictures and packet.stream.index != stream.index:
                timeline.follow_picture(packet)
                continue
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                frames = [None]
            timeline.count(packet, frames != [None])
            yield from frames
    except av.FFmpegError:
        timeline.give_up()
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


def _big_endian(context: Any) -> Any:
    """FFmpeg parses a RIFX header but decodes the samples as little-endian, which gives loud noise."""
    if not context.name.endswith("le"):
        return context
    swapped: Any = av.CodecContext.create(context.name.removesuffix("le") + "be", "r")
    swapped.sample_rate, swapped.layout = context.sample_rate, context.layout
    return swapped
