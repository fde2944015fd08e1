"""Where a file's header and its size disagree: it is cut short, it goes on, or it is several files joined."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Literal

from deepspeech.audio import mp4
from deepspeech.audio.window import Window
from deepspeech.errors import InputError

MOST_PARTS = 100_000
MOST_CHUNKS = 1000  # before a WAV's samples
UNKNOWN_SIZE = 0x7F00_0000  # bytes; recorders that write to a pipe state more
SLACK = 256  # bytes by which a stated size may be off
LONGEST_OGG_PAGE, OGG_HEADER = 65_307, 27  # bytes
MP3_HEAD = 4096  # bytes
W64 = b"riff.\x91\xcf\x11\xa5\xd6(\xdb"
OGG_START = b"OggS\0\2" + bytes(8)
# How the formats begin of which FFmpeg would read only the first file, or misread the others.
STARTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"RIFF....WAVE",
        rb"FORM....AIF[FC]",
        rb"fLaC[\0\x80]\0\0\x22",
        rb"caff\0\x01\0\0desc",
        rb"\.snd\0\0\0.....\0\0\0",
        rb"FLV\x01.\0\0\0\x09\0\0\0\0",
        rb"wvpk.{12}\0\0\0\0.{5}[\x18-\x1f\x38-\x3f\x58-\x5f\x78-\x7f]",
        re.escape(W64),
        re.escape(OGG_START),
    )
]
CHUNK_NAME = re.compile(rb"[\w ]{4}")
TAGS = (b"ID3", b"id3 ", b"TAG", b"APETAGEX", b"LYRICSBEGIN", b"LIST")
XING = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]")  # with the counts of frames and of bytes


def joined_parts(file: Window, name: str) -> list[Window]:
    """The files that `cat`, a radio recorder or a speech synthesizer has joined. Nearly always there is one."""
    starts = list(islice(_later_starts(file), MOST_PARTS))
    if len(starts) == MOST_PARTS:
        raise InputError(f"{name}: more than {MOST_PARTS:,} files are joined in this one")
    return [file.part(start, stop) for start, stop in pairwise([0, *starts, file.size])]


def _later_starts(file: Window) -> Iterator[int]:
    head = file.peek(0, 32)
    if mp4.is_mp4(file):
        seen = set[bytes]()
        for kind, start, _ in mp4.boxes(file):
            if kind == b"ftyp" and {b"moov", b"mdat"} <= seen:
                yield start
                seen.clear()
            seen.add(kind)
    elif (pattern := next((x for x in STARTS if x.match(head)), None)) and abs(_stated_size(file) - file.size) > 8:
        same_file = 0  # an Ogg file begins with a page for each of its streams
        for start in file.find_all(pattern):
            if start != same_file:
                yield start
            if head.startswith(OGG_START):
                same_file = _ogg_page_end(file, start)


def _ogg_page_end(file: Window, start: int) -> int:
    segments = file.number(start + OGG_HEADER - 1, 1)
    return start + OGG_HEADER + segments + sum(file.peek(start + OGG_HEADER, segments))


def _stated_size(file: Window) -> int:
    """Of the whole file, or 0."""
    head = file.peek(0, len(W64))
    if head.startswith((b"RIFF", b"RIFX", b"FORM")):
        return 8 + file.number(4, 4, "little" if head.startswith(b"RIFF") else "big")
    if head.startswith(b"RF64"):
        return 8 + file.number(20, 8, "little")
    if head.startswith(b".snd"):
        return file.number(4) + file.number(8)
    return file.number(16, 8, "little") if head == W64 else 0


def _wav_end(file: Window) -> int:
    """Where a WAV's header says that its samples end, or 0."""
    head, at = file.peek(0, 12), 12
    order: Literal["big", "little"] = "big" if head.startswith(b"RIFX") else "little"
    for _ in range(MOST_CHUNKS if head[:4] + head[8:] in (b"RIFFWAVE", b"RIFXWAVE") else 0):
        if len(chunk := file.peek(at, 8)) < 8:
            break
        at += 8 + int.from_bytes(chunk[4:], order)
        if chunk.startswith(b"data"):
            return at
        at += at % 2
    return 0


def wav_goes_on(file: Window) -> bool:
    """Whether samples follow the stated end, as when a recorder wrote the header with its first chunk."""

    def is_metadata(at: int) -> bool:
        start = file.peek(at, 12)
        size = min(int.from_bytes(start[4:8], "little"), int.from_bytes(start[4:8], "big"))
        return start.startswith(TAGS) or (bool(CHUNK_NAME.match(start)) and at + size <= file.size)

    end = _wav_end(file)
    return 0 < end < file.size - SLACK and not is_metadata(end) and not is_metadata(end + end % 2)


def shortfall(file: Window) -> float:
    """A cut file's stated size over its real one, or 0."""
    if file.peek(0, 4) == b"OggS":  # only its pages state their sizes
        tail = max(file.size - LONGEST_OGG_PAGE, 0)
        stated = _ogg_page_end(file, tail + file.peek(tail, LONGEST_OGG_PAGE).rfind(b"OggS\0"))
        return stated / file.size if file.size < stated and file.peek(tail, LONGEST_OGG_PAGE).count(b"OggS") else 0.0
    stated = _wav_end(file) or _stated_size(file)
    return stated / file.size if 1.01 * file.size + 1024 < stated < UNKNOWN_SIZE else 0.0


def mp3_is_cut(file: Window) -> bool:
    """Whether its first frame counts more bytes than there are. If not, FFmpeg's duration may be a guess."""
    file = file.past_tag()
    match = XING.search(file.peek(0, MP3_HEAD))
    return match is not None and file.number(match.end() + 4) > file.size
