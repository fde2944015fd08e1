"""What a file's timestamps and header say about audio that is not there."""

from typing import Any

import av

HEAD_BYTES = 1 << 16
UNKNOWN_SIZE = 0x7F00_0000  # bytes
LEAST_GAP, RESTART = 0.2, 2.0  # seconds: less is jitter, and a clock that goes further back has started anew
SPLICE = 30.0  # seconds: a longer jump in a broadcast is a new clock
FREE_SILENCE = 600.0  # seconds; beyond this, no more silence than sound is added, so that a small file cannot swell
SLACK = 0.5  # seconds by which a stated length may be off
DRIFT = 0.01  # the share of their disagreement by which the timestamps and the count of samples meet at each frame
CLOCKED = ("matroska", "mov", "ogg", "mpeg", "flv", "flac")  # the formats that store their timestamps


class Timeline:
    """Follows the decoded frames of one stream. `position` is in seconds, gaps included."""

    def __init__(self, container: Any, stream: Any) -> None:
        self._container, self._stream, self._format = container, stream, container.format.name
        self.position = self._silence = 0.0
        self._offset: float | None = None  # the timestamp of position 0
        self._good_bytes = self._bad_bytes = 0
        self._in_tag = False

    def count(self, packet: av.Packet, decoded: bool) -> None:
        if decoded:
            self._good_bytes += packet.size
        else:
            self._in_tag = self._in_tag or b"ID3" in bytes(packet)  # joined MP3 files have their tags in the middle
            self._bad_bytes += packet.size

    def lead(self, frame: av.AudioFrame) -> float:
        """The seconds by which the first frame comes after the start of a video."""
        if not self._container.streams.video or frame.time is None or not self._format.startswith(CLOCKED):
            return 0.0
        lead = frame.time - (self._container.start_time or 0) / av.time_base
        return self._filled(lead) if lead > LEAST_GAP else 0.0

    def gap_before(self, frame: av.AudioFrame, after_damage: bool) -> float:
        """Pass `frame`, and the seconds of silence that belong before it, which are returned."""
        gap, time = 0.0, frame.time if self._format.startswith(CLOCKED) else None
        if time is not None:
            self._offset = time - self.position if self._offset is None else self._offset
            jump = time - self._offset - self.position
            if jump > (0 if after_damage else LEAST_GAP) and not (jump > SPLICE and self._format.startswith("mpeg")):
                gap = self._filled(jump)
            self._offset += (jump - gap) * (1 if gap or abs(jump) > RESTART else DRIFT)
        elif after_damage and not self._in_tag:
            gap = self._filled(self._bad_bytes * (self.position - self._silence) / max(self._good_bytes, 1))
        self._bad_bytes, self._in_tag = 0, False
        self.position += frame.samples / frame.sample_rate
        return gap

    def _filled(self, seconds: float) -> float:
        seconds = max(min(seconds, FREE_SILENCE + self.position - 2 * self._silence), 0.0)
        self.position, self._silence = self.position + seconds, self._silence + seconds
        return seconds

    def stated_end(self, head: bytes) -> float:
        """Where the audio should end, in the formats whose stated length is no estimate; or else 0."""
        stream, container = self._stream, self._container
        counted = self._format == "mp3" and (b"Xing" in head or b"Info" in head)
        if (counted or self._format.startswith(("flac", "mov"))) and stream.duration:
            end = float(stream.duration * stream.time_base)
        elif self._format.startswith("matroska") and len(container.streams) == 1 and container.duration:
            end = container.duration / av.time_base - max(self._offset or 0, 0)
        else:
            return 0.0
        return end if end > self.position + SLACK else 0.0


def wav_shortfall(head: bytes, size: int) -> float:
    """A cut WAV's stated size over its real one, or 0. Some recorders state a huge size, or one a little off."""
    stated = int.from_bytes(head[4:8], "little")
    return stated / size if head[:4] == b"RIFF" and 1.01 * size + 1024 < stated < UNKNOWN_SIZE else 0.0
