"""Opening an audio or video file with FFmpeg, so that it can reach nothing but that file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import av

from deepspeech.errors import InputError

SPOOL_BYTES = 1 << 24  # of a pipe, held in memory
# Playlist formats such as ffconcat make FFmpeg open other files and addresses, so formats are listed one by one.
CONTAINER_OPTIONS = {
    "protocol_whitelist": "none",
    "format_whitelist": "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,caf,amr,asf,nistsphere,avi,mpegts,mpeg,"
    "au,flv,ac3,eac3,wv,ape,mxf",
}
# FFmpeg would search a WAV's first seconds for a compressed stream in disguise, which takes longer than decoding them.
WAV_OPTIONS = {"max_probe_packets": "1"}
# Before version 19, which Python 3.11 cannot install, PyAV raises on tags that are not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}


def open_container(file: BinaryIO, name: str) -> Any:
    head, size = peek(file, 12)
    if not size:
        raise InputError(f"{name}: the file is empty")
    try:
        options = CONTAINER_OPTIONS | (WAV_OPTIONS if head[:4] + head[8:] == b"RIFFWAVE" else {})
        container = av.open(_Unnamed(file), "r", container_options=options, **ANY_TAGS)
    except av.error.PatchWelcomeError as error:
        raise InputError(
            f"{name}: FFmpeg cannot read this variant of the format (such as 32-bit big-endian WAV)"
        ) from error
    except (av.FFmpegError, OSError) as error:
        if head[4:8] == b"ftyp":
            raise InputError(f"{name}: this MP4 file is cut short or damaged, and its index is lost") from error
        raise InputError(f"{name}: not an audio or video file in a supported format, or damaged") from error
    if not container.streams.audio:
        container.close()
        raise InputError(f"{name}: the file has no audio stream")
    return container


class _Unnamed:
    """A file without its name. FFmpeg would trust the suffix, and read any text file called `x.mp3` as audio."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell


@contextmanager
def seekable(source: Any) -> Iterator[Any]:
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


def peek(file: BinaryIO, length: int = 8) -> tuple[bytes, int]:
    """The first bytes, and the number of all."""
    start, head = file.tell(), file.read(length)
    file.seek(0, os.SEEK_END)
    size = file.tell() - start
    file.seek(start)
    return head, size
