"""What an MP4 file's boxes claim. FFmpeg believes them, and takes some 45 bytes for each sample on opening the file."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO

import numpy as np

from deepspeech.audio.window import Window

FIRST_BOXES = frozenset(b"ftyp moov mdat wide free skip junk pnot pict uuid udta styp sidx moof".split())
FREE_ENTRIES, BYTES_AN_ENTRY = 1_000_000, 4  # a true table alone takes that for each sample
PCM_SAMPLES_AN_ENTRY = 160  # at least: FFmpeg indexes uncompressed audio in runs
MOST_UNPACKED = 1 << 24  # bytes of a compressed header
# Found by name, since FFmpeg reads a table in whatever box it lies.
TABLES = re.compile(rb"(?s)trak|stsz|stz2|stts|stsc|stco|co64|trun|cmvd|hdlr.{8}(?:soun|vide)")


def is_mp4(file: Window) -> bool:
    return file.peek(4, 4) in FIRST_BOXES


def boxes(file: Window) -> Iterator[tuple[bytes, int, int]]:
    """The type, start and end of each outermost box."""
    at = 0
    while at + 8 <= file.size:
        size = file.number(at)
        size = file.number(at + 8, 8) if size == 1 else size
        end = at + size if size >= 8 else file.size
        yield file.peek(at + 4, 4), at, end
        at = end


def claims_too_much(file: Window) -> bool:
    left = FREE_ENTRIES + file.size // BYTES_AN_ENTRY
    for kind, start, end in boxes(file):
        if kind != b"mdat":
            for entries in _index_entries(file.part(start, end)):
                if (left := left - entries) < 0:
                    return True
    return False


def _index_entries(box: Window, is_packed: bool = False) -> Iterator[int]:
    """For each track and each fragment."""
    track: dict[bytes, int] = {}  # where each of its tables has its first number
    for at in box.find_all(TABLES):
        kind = box.peek(at, 4)
        if kind == b"cmvd" and not is_packed and box.peek(at - 8, 4) == b"zlib":
            yield from _index_entries(_unpacked(box.peek(at + 8, MOST_UNPACKED)), is_packed=True)
        elif kind == b"trun" and box.number(at + 4) & 0xFEFF_F0FA == 0:  # a version and flags that exist
            yield box.number(at + 8)
        elif kind == b"trak":
            yield _track_entries(box, track)
            track = {}
        elif kind == b"hdlr" or not box.number(at + 4):
            track[{b"stz2": b"stsz", b"co64": b"stco"}.get(kind, kind)] = at + 8
    yield _track_entries(box, track)


def _track_entries(box: Window, track: dict[bytes, int]) -> int:
    def number(kind: bytes, index: int) -> int:
        return box.number(track[kind] + 4 * index) if kind in track else 0

    is_pcm = number(b"hdlr", 1) == int.from_bytes(b"soun") and number(b"stts", 0) == number(b"stts", 2) == 1
    if not is_pcm or b"stsc" not in track:
        return number(b"stsz", 1)
    table = box.peek(track[b"stsc"] + 4, 12 * min(number(b"stsc", 0), number(b"stco", 0)))
    first_chunks, samples, _ = np.frombuffer(table, ">u4", len(table) // 12 * 3).reshape(-1, 3).T.astype(float)
    chunks = np.diff(first_chunks, append=number(b"stco", 0) + 1).clip(0)
    return int((chunks * samples).sum()) // PCM_SAMPLES_AN_ENTRY


def _unpacked(data: bytes) -> Window:
    try:
        data = zlib.decompressobj().decompress(data, MOST_UNPACKED)
    except zlib.error:
        data = b""
    return Window.of(BytesIO(data))
