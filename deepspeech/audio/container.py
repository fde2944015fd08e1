"""Opening an audio or video file with FFmpeg, so that it can reach nothing but that file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import Any

import av
import numpy as np

from deepspeech.audio import mp4
from deepspeech.audio.headers import wav_goes_on
from deepspeech.audio.window import Window
from deepspeech.errors import InputError

SPOOL_BYTES = 1 << 24  # of a pipe, held in memory
# Playlist formats such as ffconcat make FFmpeg open other files and addresses, so formats are listed one by one.
FORMATS = "wav,w64,flac,mp3,ogg,matroska,aac,aiff,caf,amr,asf,nistsphere,avi,mpegts,mpeg,au,flv,ac3,eac3,wv,ape,mxf"
# FFmpeg would search a WAV's first seconds for a compressed stream in disguise, which takes longer than decoding them.
WAV_OPTIONS = {"max_probe_packets": "1"}

SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b".snd", b"OggS", b"fLaC", b"ID3", b"\x1aE\xdf\xa3", b"NIST")
SIGNATURES += (b"FORM", b"caff", b"#!AMR")  # type: ignore[assignment]
# A telephone call with no header is 8 kHz mono, and only its name tells the codec.
G711 = dict.fromkeys((".ulaw", ".mulaw", ".ul", ".pcmu"), "mulaw") | dict.fromkeys((".alaw", ".al", ".pcma"), "alaw")
G711_OPTIONS = {"sample_rate": "8000"}
RAW_SUFFIXES = (".raw", ".pcm", ".sln", ".slin", ".s16", ".s32", ".f32", ".u8", ".sw", ".l16", ".gsm", ".g7", ".vox")
SMOOTH = 0.6  # the correlation of neighbouring 16-bit values, over which bytes look like samples


def has_header(start: bytes) -> bool:
    return start.startswith(SIGNATURES) or start[4:8] == b"ftyp"


def open_container(file: Window, name: str) -> Any:
    if not file.size:
        raise InputError(f"{name}: the file is empty")
    head, suffix = file.peek(0, 12), PurePath(name).suffix.lower()
    options, forced = {"protocol_whitelist": "none", "format_whitelist": FORMATS}, None
    named_raw = suffix.startswith(RAW_SUFFIXES) and not has_header(head)
    if suffix in G711 and not has_header(head):
        forced = G711[suffix]
        options |= G711_OPTIONS | {"format_whitelist": forced}
    elif named_raw and _looks_raw(file):  # FFmpeg can find MP3 frames in anything
        raise _raw_audio(name)
    elif head[:4] in (b"RIFF", b"RIFX") and head[8:] == b"WAVE":
        options |= WAV_OPTIONS | {"ignore_length": str(int(wav_goes_on(file)))}
    elif mp4.is_mp4(boxes := file.past_tag()):
        if mp4.claims_too_much(boxes):
            raise InputError(f"{name}: this MP4 file is damaged: its index lists more samples than it could hold")
        options["format_whitelist"] += ",mov"
    try:
        container = av.open(file.part(0, file.size), "r", forced, container_options=options)
    except av.error.PatchWelcomeError as error:
        raise InputError(
            f"{name}: FFmpeg cannot read this variant of the format (such as 32-bit big-endian WAV)"
        ) from error
    except (av.FFmpegError, OSError) as error:
        if head[4:8] == b"ftyp":
            raise InputError(f"{name}: this MP4 file is cut short or damaged, and its index is lost") from error
        if named_raw or (not has_header(head) and _looks_raw(file)):
            raise _raw_audio(name) from error
        raise InputError(f"{name}: not an audio or video file in a supported format, or damaged") from error
    if not container.streams.audio:
        container.close()
        raise InputError(f"{name}: the file has no audio stream")
    return container


def _looks_raw(file: Window) -> bool:
    data = file.peek(file.size // 8 * 4, 1 << 16)
    values = np.frombuffer(data, "<i2", len(data) // 2).astype(float)
    if len(values) < 100 or values.min() >= 0:  # as in text
        return False
    values -= values.mean()
    return any((values[lag:] * values[:-lag]).sum() > SMOOTH * (values**2).sum() for lag in (1, 2))  # mono, stereo


def _raw_audio(name: str) -> InputError:
    return InputError(
        f"{name}: this looks like raw audio, with no header to give its rate and encoding; save it as WAV, "
        "or pipe 16-bit mono samples to `deepspeech stream --rate HZ`"
    )


@contextmanager
def seekable(source: Any) -> Iterator[Window]:
    """A pipe is copied first: an MP4 often has its index at the end."""
    with Path(source).open("rb") if isinstance(source, str | os.PathLike) else nullcontext(source) as file:
        if isinstance(file.read(0), str):
            raise InputError("an audio file must be opened in binary mode")
        if hasattr(file, "seekable") and file.seekable():
            yield Window.of(file)
            return
        with tempfile.SpooledTemporaryFile(SPOOL_BYTES) as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield Window.of(copy)  # type: ignore[arg-type]
