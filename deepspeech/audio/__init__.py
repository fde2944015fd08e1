"""Any recording, as blocks of 16 kHz mono float32 samples."""

import io
import logging
import os
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import av
import numpy as np

from deepspeech.audio.channels import Rivals, converted, each_channel, one_channel
from deepspeech.audio.channels import Track as Track
from deepspeech.audio.container import open_container, seekable
from deepspeech.audio.decoding import Decoding
from deepspeech.audio.headers import joined_parts
from deepspeech.audio.mixing import mono
from deepspeech.audio.samples import GAP, Block, array_blocks, as_array, check_rate
from deepspeech.audio.samples import SAMPLE_RATE as SAMPLE_RATE
from deepspeech.audio.search import SUFFIXES as SUFFIXES
from deepspeech.audio.search import find_recordings as find_recordings
from deepspeech.audio.search import has_audio_suffix as has_audio_suffix
from deepspeech.errors import InputError
from deepspeech.files import PathLike, naming_errors

SPANS_NAMED = 5

Source = PathLike | BinaryIO | bytes | np.ndarray
log = logging.getLogger(__name__)


class Reader:
    """Decodes a path, a binary file or its bytes, or an array or tensor of samples at `sample_rate`.

    `track` picks one of a file's audio tracks, and `channel` one of its channels; both count from 1. Damaged parts
    of a file become silence, with a warning if it `warns`, or with `strict`, raise an error. The attributes are
    filled in as reading goes.
    """

    def __init__(
        self,
        source: Source,
        sample_rate: int | None = None,
        strict: bool = False,
        name: str = "",
        warns: bool = True,
        *,
        channel: int | None = None,
        track: int | None = None,
    ) -> None:
        source = io.BytesIO(source) if isinstance(source, bytes | bytearray | memoryview) else as_array(source)
        self.path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        self._source, self._rate, self._strict, self._warns = source, sample_rate, strict, warns and not strict
        self._channel, self._track = channel, track
        self._has_centre: bool | None = None
        self.name = name or str(getattr(source, "name", "the audio") if self.path is None else self.path)
        self.stated_seconds: float | None = None
        self.channels = 1
        self.lost: list[tuple[float, float]] = []  # from and to, in seconds
        self.damaged = False  # whether any of those is more than a gap
        self.rivals: Rivals | None = None  # set by one who wants them, before reading the mix

    def tracks(self, apart: bool = False) -> Iterator[Track]:
        """The channels' mix, or each channel in turn. Read one track to its end before taking the next."""
        for kind, number in (("channel", self._channel), ("track", self._track)):
            if number is not None and (not isinstance(number, int | np.integer) or number < 1):
                raise InputError(f"{self.name}: {kind}s count from 1, so there is no {kind} {number!r}")
        source = self._source
        blocks = self._array_blocks(source) if isinstance(source, np.ndarray) else self._file_blocks()
        with naming_errors(self.name):
            for track in each_channel(blocks) if apart and not self._channel else [converted(blocks, self._mono)]:
                yield self._naming_errors(track)

    def _naming_errors(self, track: Track) -> Track:
        with naming_errors(self.name):
            yield from track

    def _mono(self, rate: int, samples: np.ndarray) -> np.ndarray:
        if self._channel:
            if self._channel > self.channels:
                raise InputError(f"{self.name}: there is no channel {self._channel}: the audio has {self.channels}")
            return one_channel(samples, self._channel - 1)
        mix = GAP if samples is GAP else mono(samples, rate, self._has_centre)
        if self.rivals:
            self.rivals.add(rate, samples, mix)
        return mix

    def _array_blocks(self, source: np.ndarray) -> Iterator[Block]:
        rate = SAMPLE_RATE if self._rate is None else self._rate
        check_rate(rate)
        if self._track not in (None, 1):
            raise InputError(f"there is no track {self._track}: an array has one")
        self.channels = source.shape[1] if source.ndim == 2 and source.size else 1
        self.stated_seconds = source.size / self.channels / rate
        return array_blocks(source, rate)

    def _file_blocks(self) -> Iterator[Block]:
        source = self._source
        if self._rate is not None:
            raise InputError("sample_rate applies to arrays only: a file states its own")
        if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
            raise InputError(f"audio must be a path, a binary file, bytes or an array, not {type(source).__name__}")
        with seekable(source) as file:
            decoding = Decoding(file, self.name, self._track)
            for block in decoding.blocks():
                self.stated_seconds, self.channels = decoding.stated_seconds, decoding.channels
                self.lost, self.damaged, self._has_centre = decoding.lost, decoding.damaged, decoding.has_centre
                yield block
        self.lost, self.damaged = sorted(decoding.lost), decoding.damaged
        if self._strict and self.damaged:
            raise InputError(f"{self.name}: {describe_loss(self.lost)}")
        if self._warns and self._track is None and len(decoding.track_names) > 1:
            names = ", ".join(decoding.track_names)
            log.warning("%s: of audio tracks %s, only %d was read; --track picks one", self.name, names, decoding.track)
        if self._warns and self.lost:
            log.warning("%s: %s", self.name, describe_loss(self.lost))


def describe_loss(lost: Sequence[tuple[float, float]]) -> str:
    spans = [f"{start:.1f} to {end:.1f} s" if end - start >= 0.1 else f"at {start:.1f} s" for start, end in lost]
    named = ", ".join(spans[:SPANS_NAMED]) + (" and more" if spans[SPANS_NAMED:] else "")
    return f"{len(lost)} part(s) of the audio are damaged or missing: {named}"


def read_blocks(source: Source, sample_rate: int | None = None, strict: bool = False) -> Track:
    for track in Reader(source, sample_rate, strict).tracks():
        yield from track


def read(source: Source, strict: bool = False) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.float32), *read_blocks(source, strict=strict)])


def stated_seconds(source: PathLike | BinaryIO, name: str = "") -> float | None:
    """The length that a file's header gives, if it gives one."""
    seconds, name = 0.0, name or str(source)
    with naming_errors(name), seekable(source) as file:
        for part in joined_parts(file, name):
            with open_container(part, name) as container:
                if container.duration is None:
                    return None
                seconds += container.duration / av.time_base
    return seconds
