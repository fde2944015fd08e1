"""A stretch of a file's bytes."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO, Literal

SCAN_BYTES, LONGEST_MATCH = 1 << 20, 64


class Window:
    """Reads like a file, and has no name: FFmpeg would trust the suffix, and read any text called `x.mp3` as audio."""

    def __init__(self, file: BinaryIO, start: int, size: int) -> None:
        self._file, self._start, self.size, self._at = file, start, size, 0

    @staticmethod
    def of(file: BinaryIO) -> "Window":
        """All from the file's position on."""
        start = file.tell()
        file.seek(0, os.SEEK_END)
        return Window(file, start, file.tell() - start)

    def part(self, start: int, stop: int) -> "Window":
        return Window(self._file, self._start + start, max(min(stop, self.size) - start, 0))

    def peek(self, at: int, length: int) -> bytes:
        if not 0 <= at < self.size:
            return b""
        self._file.seek(self._start + at)
        return self._file.read(min(length, self.size - at))

    def number(self, at: int, length: int = 4, order: Literal["big", "little"] = "big") -> int:
        return int.from_bytes(self.peek(at, length), order)

    def find_all(self, pattern: re.Pattern[bytes]) -> Iterator[int]:
        for start in range(0, self.size, SCAN_BYTES):
            matches = pattern.finditer(self.peek(start, SCAN_BYTES + LONGEST_MATCH))
            yield from (start + match.start() for match in matches if match.start() < SCAN_BYTES)

    def past_tag(self) -> "Window":
        """Without the ID3 tag at its start, if it has one."""
        head = self.peek(0, 10)
        length = 10 + sum((byte & 0x7F) << 7 * i for i, byte in enumerate(reversed(head[6:])))
        return self.part(length if head.startswith(b"ID3") else 0, self.size)

    def read(self, length: int) -> bytes:
        data = self.peek(self._at, length)
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self.size)[whence]
        return self._at

    def tell(self) -> int:
        return self._at
