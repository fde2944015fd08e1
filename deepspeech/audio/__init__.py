"""Any recording, as blocks of 16 kHz mono float32 samples."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
import soxr

from deepspeech.errors import InputError
from deepspeech.files import PathLike, naming_errors

SAMPLE_RATE = 16_000  # Hz
BLOCK_SECONDS = 10
RATES = range(1_000, 768_001)  # Hz; a header outside this is damaged, and resampling from it could fill memory
LOUDEST = 1e12  # far over any integer scale, and its square still fits a float32
SPOOL_BYTES = 1 << 24  # of a pipe, held in memory
UNKNOWN_SIZE = 0x7F00_0000  # bytes
OPPOSED = -0.5  # the correlation under which a channel counts as wired in opposite phase
# Playlist formats such as ffconcat make FFmpeg open other files and addresses, so formats are listed one by one.
CONTAINER_OPTIONS = {
    "protocol_whitelist": "none",
    "format_whitelist": "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,caf,amr,asf,nistsphere,avi,mpegts,mpeg,"
    "au,flv,ac3,eac3,wv,ape,mxf",
}
# Before version 19, which Python 3.11 cannot install, PyAV raises on tags that are not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".webm", ".mkv", ".mov", ".aac", ".aif"}
    | {".aiff", ".caf", ".amr", ".wma", ".sph", ".au", ".3gp", ".w64", ".wv", ".avi", ".m4b", ".m4v", ".mpg"}
)

Source = PathLike | BinaryIO | np.ndarray
Block = tuple[int, np.ndarray]  # a rate, and mono samples at it
log = logging.getLogger(__name__)


def read_blocks(source: Source, sample_rate: int | None = None, strict: bool = False) -> Iterator[np.ndarray]:
    """Decode a path, a binary file or an array of [samples] or [samples, channels] at `sample_rate`.

    Damaged parts of a file are skipped with a warning, or with `strict`, raise an error.
    """
    if isinstance(source, np.ndarray):
        yield from _resampled(_array_blocks(source, SAMPLE_RATE if sample_rate is None else sample_rate))
        return
    if sample_rate is not None:
        raise InputError("sample_rate applies to arrays only: a file states its own")
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
    elif hasattr(source, "read"):
        name = str(getattr(source, "name", "the audio"))
    else:
        raise InputError(f"audio must be a path, a binary file or a NumPy array, not {type(source).__name__}")
    with naming_errors(name), _seekable(source) as file:
        yield from _resampled(_file_blocks(_file_frames(file, name, strict), name))


def read(source: Source, strict: bool = False) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.float32), *read_blocks(source, strict=strict)])


def stated_seconds(path: PathLike) -> float | None:
    """The length that a file's header gives, if it gives one."""
    with naming_errors(path), Path(path).open("rb") as file, _open(file, str(path)) as container:
        return container.duration and container.duration / av.time_base


def find_recordings(folder: Path) -> list[Path]:
    """The files under a folder that are named like recordings, hidden ones aside."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "."]
        found += [Path(parent, name) for name in names if name[0] != "." and has_audio_suffix(name)]
    return sorted(found)


def has_audio_suffix(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def _array_blocks(samples: np.ndarray, rate: int) -> Iterator[Block]:
    if samples.ndim == 1:
        samples = samples[:, None]
    if samples.ndim != 2 or not 1 <= samples.shape[1] <= 64:
        raise InputError(f"an audio array must be [samples] or [samples, channels], not {list(samples.shape)}")
    if samples.dtype.kind not in "fi":
        raise InputError(f"an audio array must hold floats or signed integers, not {samples.dtype}")
    if rate not in RATES:
        raise InputError(f"sample_rate must be a whole number from {RATES[0]} to {RATES[-1]} Hz, not {rate}")
    step = BLOCK_SECONDS * int(rate)
    for start in range(0, len(samples), step):
        block = samples[start : start + step]
        # Python's integers become int64, and nearly always hold 16-bit samples.
        yield int(rate), _mixed(block / 2**15 if block.dtype == np.int64 else block, "the array")


def _open(file: BinaryIO, name: str) -> Any:
    if not _peek(file)[1]:
        raise InputError(f"{name}: the file is empty")
    try:
        container = av.open(_Unnamed(file), "r", container_options=CONTAINER_OPTIONS, **ANY_TAGS)
    except av.error.PatchWelcomeError as error:
        raise InputError(
            f"{name}: FFmpeg cannot read this variant of the format (such as 32-bit big-endian WAV)"
        ) from error
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"{name}: not an audio or video file in a supported format, or damaged") from error
    if not container.streams.audio:
        container.close()
        raise InputError(f"{name}: the file has no audio stream")
    return container


def _file_frames(file: BinaryIO, name: str, strict: bool) -> Iterator[av.AudioFrame]:
    """Decode packet by packet, so that a damaged one loses only itself."""
    head, size = _peek(file)
    with _open(file, name) as container:
        stream: Any = container.streams.best("audio") or container.streams.audio[0]
        if stream.codec_context is None:
            raise InputError(f"{name}: FFmpeg has no decoder for the file's audio codec")
        decoder = _big_endian(stream.codec_context) if head[:4] == b"RIFX" else stream.codec_context
        decoded, lost = 0, int(_is_cut_wav(head, size))
        try:
            for packet in container.demux(stream):
                try:
                    for frame in decoder.decode(packet):
                        decoded += 1
                        yield frame
                except av.FFmpegError:
                    lost += 1
        except av.FFmpegError:
            lost += 1
    if lost and not decoded:
        raise InputError(f"{name}: the audio is damaged and none of it can be decoded")
    if lost and strict:
        raise InputError(f"{name}: {lost} part(s) of the audio are damaged or missing")
    if lost:
        log.warning("%s: %d part(s) of the audio are damaged or missing", name, lost)


class _Unnamed:
    """A file without its name. FFmpeg would trust the suffix, and read any text file called `x.mp3` as audio."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell


@contextmanager
def _seekable(source: Any) -> Iterator[Any]:
    """A pipe is copied first: an MP4 often has its index at the end."""
    with Path(source).open("rb") if isinstance(source, str | os.PathLike) else nullcontext(source) as file:
        if isinstance(file.read(0), str):
            raise InputError("an audio file must be opened in binary mode")
        if hasattr(file, "seekable") and file.seekable():
            yield file
            return
        with tempfile.SpooledTemporaryFile(SPOOL_BYTES) as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy


def _peek(file: BinaryIO) -> tuple[bytes, int]:
    """The first eight bytes, and the number of all."""
    start, head = file.tell(), file.read(8)
    file.seek(0, os.SEEK_END)
    size = file.tell() - start
    file.seek(start)
    return head, size


def _is_cut_wav(head: bytes, size: int) -> bool:
    """FFmpeg reads such a file without a word. Recorders that stream write a huge size, and some are a little off."""
    return head[:4] == b"RIFF" and 1.01 * size + 1024 < int.from_bytes(head[4:], "little") < UNKNOWN_SIZE


def _big_endian(context: Any) -> Any:
    """FFmpeg parses a RIFX header but decodes the samples as little-endian, which gives loud noise."""
    if not context.name.endswith("le"):
        return context
    swapped: Any = av.CodecContext.create(context.name.removesuffix("le") + "be", "r")
    swapped.sample_rate, swapped.layout = context.sample_rate, context.layout
    return swapped


def _file_blocks(frames: Iterable[av.AudioFrame], name: str) -> Iterator[Block]:
    # Broadcasts and joined files change their rate and channels midway.
    for (rate, channels, _), run in groupby(frames, lambda f: (f.sample_rate, f.layout.nb_channels, f.format.name)):
        if rate not in RATES:
            raise InputError(f"{name}: the header is damaged: it gives a sample rate of {rate} Hz")
        for frame in _joined(run, BLOCK_SECONDS * rate):
            samples = frame.to_ndarray()
            yield rate, _mixed(samples.T if frame.format.is_planar else samples.reshape(-1, channels), name)


def _joined(frames: Iterable[av.AudioFrame], samples: int) -> Iterator[Any]:
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= samples:
            yield queue.read()
    if queue.samples:
        yield queue.read()


def _mixed(samples: np.ndarray, name: str) -> np.ndarray:
    """Average [samples, channels] as float32, after inverting any channel that would cancel the loudest."""
    block = samples.astype(np.float32, copy=False)
    if samples.dtype.kind != "f":
        full_scale = np.float32(2 ** (8 * samples.itemsize - 1))
        block = block / full_scale - (samples.dtype.kind == "u")
    elif not np.abs(block).max(initial=0) < LOUDEST:
        raise InputError(f"{name}: the samples include NaN, infinity or absurdly large values")
    if block.shape[1] == 1:
        return np.ascontiguousarray(block[:, 0])
    products = block.T @ block
    levels = np.sqrt(products.diagonal())
    signs = np.where(products[levels.argmax()] < OPPOSED * levels * levels.max(), -1, 1)
    return block @ (signs / len(signs)).astype(np.float32)


def _resampled(blocks: Iterable[Block]) -> Iterator[np.ndarray]:
    # PyAV's resampler leaves megabytes in a reference cycle for each file, and is slower than soxr.
    for rate, run in groupby(blocks, itemgetter(0)):
        if rate == SAMPLE_RATE:
            yield from (block for _, block in run)
        else:
            stream = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
            yield from (stream.resample_chunk(block) for _, block in run)
            yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
