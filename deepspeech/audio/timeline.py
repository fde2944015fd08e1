"""What a file's timestamps and header say about audio that is not there."""

import re
from typing import Any

import av

from deepspeech.audio.headers import TAGS, mp3_is_cut, shortfall
from deepspeech.audio.window import Window

LEAST_GAP, RESTART = 0.2, 2.0  # seconds: less is jitter, and a clock that goes further back has started anew
SPLICE = 30.0  # seconds: a longer jump in a broadcast is a new clock, unless the picture ran through it
LONG_GAP = 600.0  # seconds: a longer jump is a damaged timestamp if it leads past the file's stated end
UNSTATED_LENGTH = 12 * 3600.0  # seconds; stands in for the stated end of a file that has none
SLACK = 0.5  # seconds by which a stated length may be off
DRIFT = 0.01  # the share of their disagreement by which the timestamps and the count of samples meet at each frame
CLOCKED = ("matroska", "mov", "ogg", "mpeg", "flv", "flac")  # the formats that store their timestamps
ID3_HEADER = re.compile(rb"ID3[\x02-\x04]\0")


class Timeline:
    """Follows the decoded frames of one stream. `position` is in seconds, gaps included."""

    def __init__(self, file: Window, container: Any, stream: Any) -> None:
        self._file, self._container, self._stream, self._format = file, container, stream, container.format.name
        self.position = self._silence = self._lead = 0.0
        self._offset: float | None = None  # the timestamp of position 0
        self._good_bytes = self._bad_bytes = 0
        self._read_to = 0  # bytes
        self.in_tag = False  # whether what has just failed to decode is a tag, and so no audio
        self.is_cut = False  # whether the file is smaller than its header says
        self._is_broadcast = self._format.startswith("mpeg")
        self.pictures = list(container.streams.video[:1]) if self._is_broadcast else []  # for `follow_picture`
        self._picture_time: float | None = None
        self._picture_seconds = 0.0

    def count(self, packet: av.Packet, decoded: bool) -> None:
        if decoded:
            self._good_bytes += packet.size
            self._read_to = max(self._read_to, (packet.pos or 0) + packet.size)
        else:
            # Joined MP3 files have their tags in the middle.
            self.in_tag = self.in_tag or (self._format in ("mp3", "aac") and _holds_tag(bytes(packet)))
            self._bad_bytes += packet.size

    def give_up(self) -> None:
        """The rest of the file cannot be split into packets."""
        self.in_tag = self._file.peek(self._read_to, 16).startswith(TAGS)
        if len(self._container.streams) == 1:
            self._bad_bytes = max(self._file.size - self._read_to, 0)

    def follow_picture(self, packet: av.Packet) -> None:
        if packet.dts is not None and packet.time_base:
            time = float(packet.dts * packet.time_base)
            if self._picture_time is not None and 0 < time - self._picture_time <= SPLICE:
                self._picture_seconds += time - self._picture_time
            self._picture_time = time

    def lead(self, frame: av.AudioFrame) -> float:
        """The seconds by which the first frame comes after the start of a video."""
        if not self._container.streams.video or frame.time is None or not self._format.startswith((*CLOCKED, "asf")):
            return 0.0
        lead = frame.time - (self._container.start_time or 0) / av.time_base
        self._lead = self._filled(lead) if lead > LEAST_GAP and self._is_possible(lead) else 0.0
        return self._lead

    def gap_before(self, frame: av.AudioFrame, after_damage: bool) -> float:
        """Pass `frame`, and the seconds of silence that belong before it, which are returned."""
        gap, time = 0.0, frame.time if self._format.startswith(CLOCKED) else None
        if time is not None:
            self._offset = time - self.position if self._offset is None else self._offset
            jump = time - self._offset - self.position
            if jump > (0 if after_damage else LEAST_GAP) and self._is_gap(jump):
                gap = self._filled(jump)
            self._offset += (jump - gap) * (1 if gap or abs(jump) > RESTART else DRIFT)
        elif after_damage:
            gap = self._filled(min(self._bad_seconds(), LONG_GAP + self.position - self._silence))
        self._bad_bytes, self.in_tag = 0, False
        self.position += frame.samples / frame.sample_rate
        return gap

    def _is_gap(self, jump: float) -> bool:
        if self._is_broadcast:
            return jump <= SPLICE or self._picture_seconds > self.position + jump - SPLICE
        return self._is_possible(jump)

    def _is_possible(self, jump: float) -> bool:
        length = (self._container.duration or 0) / av.time_base or UNSTATED_LENGTH
        return jump <= LONG_GAP or self.position + jump <= length + SPLICE

    def _bad_seconds(self) -> float:
        return self._bad_bytes * (self.position - self._silence) / max(self._good_bytes, 1)

    def _filled(self, seconds: float) -> float:
        self.position, self._silence = self.position + seconds, self._silence + seconds
        return seconds

    def missing_end(self, after_damage: bool) -> float:
        """The seconds of audio that should follow the last frame."""
        if (stated := self._stated_end()) > self.position + SLACK:
            return stated - self.position
        if ratio := shortfall(self._file):
            self.is_cut = True
            return (self.position - self._silence) * (ratio - 1)
        return self._bad_seconds() if after_damage and not stated else 0.0

    def _stated_end(self) -> float:
        """Where the audio should end, in the formats whose stated length is no estimate; or else 0."""
        stream, container = self._stream, self._container
        counted = self._format == "mp3" and mp3_is_cut(self._file)
        if (counted or self._format.startswith(("flac", "mov", "wv", "ape"))) and stream.duration:
            return self._lead + float(stream.duration * stream.time_base)
        if not self._format.startswith(("matroska", "flv")):
            return 0.0
        if len(container.streams) == 1:
            end = (container.duration or 0) / av.time_base
        elif clock := re.fullmatch(r"(\d{1,3}):(\d\d):(\d\d\.\d+)", stream.metadata.get("DURATION", "")):
            end = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
        else:
            return 0.0
        return float(end - max(self._offset or 0, 0)) if end else 0.0


def _holds_tag(data: bytes) -> bool:
    return data.startswith(TAGS) or ID3_HEADER.search(data) is not None
