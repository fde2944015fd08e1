"""Reading some of a safetensors file's tensors, from a disk or from the hub, without the bytes of the others."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from deepspeech.errors import InputError

LENGTH = 8  # bytes that give the header's length
MAX_HEADER = 100_000_000  # bytes, as in the format's own reader
DTYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
CHUNK = 1 << 20  # bytes

Ranges = Callable[[int, int], Iterable[bytes]]  # (start, stop) -> the file's bytes there, in chunks


def file_ranges(path: Path) -> Ranges:
    def read(start: int, stop: int) -> Iterator[bytes]:
        with path.open("rb") as file:
            file.seek(start)
            while chunk := file.read(min(CHUNK, stop - file.tell())):
                yield chunk

    return read


class Selection:
    """The tensors whose names are `wanted`. Only the header is read until `read` is called."""

    def __init__(self, name: str, ranges: Ranges, wanted: Callable[[str], bool]) -> None:
        self._name, self._ranges = name, ranges
        if (length := int.from_bytes(b"".join(ranges(0, LENGTH)), "little")) > MAX_HEADER:
            raise InputError(f"{name}: not a safetensors file")
        try:
            header = json.loads(b"".join(ranges(LENGTH, LENGTH + length)))
            self._entries = {key: entry for key, entry in header.items() if key != "__metadata__" and wanted(key)}
            offsets = [int(offset) for entry in self._entries.values() for offset in entry["data_offsets"]]
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"{name}: not a safetensors file") from error
        self._origin, self._start = LENGTH + length, min(offsets, default=0)
        self.size = max(offsets, default=0) - self._start  # bytes

    def read(self, report: Callable[[float], None]) -> dict[str, np.ndarray]:
        data, start = bytearray(), self._origin + self._start
        for chunk in self._ranges(start, start + self.size) if self.size else ():
            data += chunk
            report(len(data) / self.size)
        try:
            return {key: self._tensor(memoryview(data), **entry) for key, entry in self._entries.items()}
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{self._name}: the weights are cut short or damaged") from error

    def _tensor(self, data: memoryview, dtype: str, shape: list[int], data_offsets: list[int]) -> np.ndarray:
        start, stop = (offset - self._start for offset in data_offsets)
        array = np.frombuffer(data[start:stop], DTYPES[dtype]).reshape(shape)
        return (array.astype(np.uint32) << 16).view(np.float32) if dtype == "BF16" else array
