"""Any recording, as blocks of 16 kHz mono float32 samples."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from deepspeech.audio.container import open_container, seekable
from deepspeech.audio.decoding import Decoding
from deepspeech.audio.samples import SAMPLE_RATE, array_blocks, check_rate, converted
from deepspeech.errors import InputError
from deepspeech.files import PathLike, naming_errors

SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".webm", ".mkv", ".mov", ".aac", ".aif"}
    | {".aiff", ".caf", ".amr", ".wma", ".sph", ".au", ".3gp", ".w64", ".wv", ".avi", ".m4b", ".m4v", ".mpg"}
    | {".mpeg", ".mp2", ".mpga", ".ts", ".mts", ".m2ts", ".mka", ".ogv", ".weba", ".wmv", ".flv", ".ac3", ".aifc"}
    | {".spx", ".asf", ".ape", ".eac3", ".mxf", ".3g2", ".awb"}
)

SPANS_NAMED = 5

Source = PathLike | BinaryIO | np.ndarray
Track = Iterator[np.ndarray]
log = logging.getLogger(__name__)


class Reader:
    """Decodes a path, a binary file, or an array of [samples] or [samples, channels] at `sample_rate`.

    Damaged parts of a file become silence, with a warning if it `warns`, or with `strict`, raise an error. The
    attributes are filled in as reading goes.
    """

    def __init__(
        self, source: Source, sample_rate: int | None = None, strict: bool = False, name: str = "", warns: bool = True
    ) -> None:
        self._source, self._rate, self._strict, self._warns = source, sample_rate, strict, warns and not strict
        is_path = isinstance(source, str | os.PathLike)
        self.name = name or str(source if is_path else getattr(source, "name", "the audio"))
        self.stated_seconds: float | None = None
        self.channels = 1
        self.lost: list[tuple[float, float]] = []  # from and to, in seconds
        self.damaged = False  # whether any of those is more than a gap

    def tracks(self, apart: bool = False) -> Iterator[Track]:
        """The channels' mix, or each channel in turn. Read one track to its end before taking the next."""
        source, channel = self._source, 0
        if isinstance(source, np.ndarray):
            rate = SAMPLE_RATE if self._rate is None else self._rate
            check_rate(rate)
            self.channels = source.shape[1] if source.ndim == 2 and source.size else 1
            self.stated_seconds = source.size / self.channels / rate
            for channel in range(self.channels if apart else 1):
                yield converted(array_blocks(source, rate), channel if apart else None)
            return
        if self._rate is not None:
            raise InputError("sample_rate applies to arrays only: a file states its own")
        if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
            raise InputError(f"audio must be a path, a binary file or a NumPy array, not {type(source).__name__}")
        with naming_errors(self.name), seekable(source) as file:
            start = file.tell()
            while channel < (self.channels if apart else 1):
                file.seek(start)
                yield self._file_track(file, channel if apart else None)
                channel += 1
        if self.lost and self._warns:
            log.warning("%s: %s", self.name, describe_loss(self.lost))

    def _file_track(self, file: BinaryIO, channel: int | None) -> Track:
        decoding = Decoding(file, self.name)
        with naming_errors(self.name):
            for block in converted(decoding.blocks(), channel):
                self.stated_seconds, self.channels = decoding.stated_seconds, decoding.channels
                self.lost, self.damaged = decoding.lost, decoding.damaged
                yield block
        self.lost, self.damaged = sorted(decoding.lost), decoding.damaged
        if self._strict and self.damaged:
            raise InputError(f"{self.name}: {describe_loss(self.lost)}")


def describe_loss(lost: Sequence[tuple[float, float]]) -> str:
    spans = [f"{start:.1f} to {end:.1f} s" if end - start >= 0.1 else f"at {start:.1f} s" for start, end in lost]
    named = ", ".join(spans[:SPANS_NAMED]) + (" and more" if spans[SPANS_NAMED:] else "")
    return f"{len(lost)} part(s) of the audio are damaged or missing: {named}"


def read_blocks(source: Source, sample_rate: int | None = None, strict: bool = False) -> Track:
    for track in Reader(source, sample_rate, strict).tracks():
        yield from track


def read(source: Source, strict: bool = False) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.float32), *read_blocks(source, strict=strict)])


def stated_seconds(path: PathLike) -> float | None:
    """The length that a file's header gives, if it gives one."""
    with naming_errors(path), Path(path).open("rb") as file, open_container(file, str(path)) as container:
        return container.duration and container.duration / av.time_base


def find_recordings(folder: Path) -> list[Path]:
    """The files under a folder that are named like recordings, hidden ones aside."""
    found, entered = [], [folder.resolve()]

    def is_new(path: Path) -> bool:
        """A linked folder counts unless it leads back to, or above, what is being searched."""
        if path.is_symlink():
            target = path.resolve()
            if any(target.is_relative_to(root) or root.is_relative_to(target) for root in entered):
                return False
            entered.append(target)
        return True

    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in sorted(folders) if name[0] != "." and is_new(Path(parent, name))]
        found += [Path(parent, name) for name in names if name[0] != "." and has_audio_suffix(name)]
    return sorted(found)


def has_audio_suffix(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES
