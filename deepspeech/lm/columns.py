"""Arrays that may be larger than memory, and the few ways in which estimation goes through them.

Their files have no name, so the system frees them however the process ends.
"""

import io
import math
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from deepspeech.errors import InputError
from deepspeech.parallel import available_cores, ordered_map

ROWS, RUNS = 1 << 20, 256  # more rows at once are no faster, except to keep a merge to about this many sorted runs
MOST_THREADS = 8
# Bytes of memory: for the interpreter and its libraries, for each distinct word, and for each row in hand.
FIXED_BYTES, WORD_BYTES, ROW_BYTES = 250e6, 300, 120
WORKER_BYTES = 150e6  # of a process that reads text
LEAST_BYTES, DEFAULT_BYTES = 400e6, 8e9
Array = Any  # a Column or a NumPy array


class Column:
    """One dimension, read and written by slices."""

    def __init__(self, dtype: Any, folder: Path | None) -> None:
        self.dtype, self._length = np.dtype(dtype), 0
        self._lock = threading.Lock()
        self._file = tempfile.TemporaryFile(buffering=0, dir=folder) if folder else io.BytesIO()  # noqa: SIM115
        if folder:
            weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice) -> np.ndarray:
        start, stop, _ = span.indices(self._length)
        values = np.empty(max(stop - start, 0), self.dtype)
        rest = values.view(np.uint8).data
        with self._lock:
            self._file.seek(start * self.dtype.itemsize)
            while rest:  # one call moves 2 GB at most
                rest = rest[self._file.readinto(rest) or len(rest) :]
        return values

    def __setitem__(self, span: slice, values: np.ndarray) -> None:
        rest = np.ascontiguousarray(values, self.dtype).view(np.uint8).data
        with self._lock:
            self._file.seek(span.start * self.dtype.itemsize)
            while rest:
                rest = rest[self._file.write(rest) :]
        self._length = max(self._length, span.start + len(values))

    def append(self, values: Any) -> None:
        self[self._length :] = np.asarray(values)


@dataclass(frozen=True)
class Workspace:
    """Where columns lie, and how much of them is in memory at once. With no `folder`, they all are."""

    folder: Path | None = None
    rows: int = ROWS  # of several columns that are gone through together; a multiple of 64
    block: int = 1 << 40  # rows of one that is looked up at random
    threads: int = 1
    memory: float = math.inf  # bytes

    def within(self, memory: float, words: int = 0, tokens: int = 0) -> "Workspace":
        """For a text of that many distinct `words`, and `tokens` in all."""
        if (free := memory - FIXED_BYTES - WORD_BYTES * words) < LEAST_BYTES - FIXED_BYTES - 50e6:
            needed = (LEAST_BYTES + WORD_BYTES * words) / 1e6
            raise InputError(f"the text has {words:,} distinct words, which need a --memory of {needed:,.0f}M or more")
        rows = min(int(free / 2 / ROW_BYTES), max(ROWS, tokens // RUNS)) // 64 * 64
        threads = max(min(available_cores(), int(free // max(rows * ROW_BYTES, WORKER_BYTES)), MOST_THREADS), 1)
        return replace(self, rows=rows, block=int(free - rows * ROW_BYTES) // 8, threads=threads, memory=memory)

    def map[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return ordered_map(function, items, self.threads, self.threads)

    def column(self, dtype: Any) -> Column:
        return Column(dtype, self.folder)

    def spans(self, length: int, rows: int | None = None) -> Iterator[slice]:
        rows = rows or self.rows
        return (slice(start, min(start + rows, length)) for start in range(0, length, rows))

    def parts(self, array: Array) -> Iterator[np.ndarray]:
        return (array[span] for span in self.spans(len(array)))

    def mapped(self, dtype: Any, function: Callable[..., np.ndarray], *arrays: Array) -> Column:
        result = self.column(dtype)
        for part in self.map(lambda span: function(*(array[span] for array in arrays)), self.spans(len(arrays[0]))):
            result.append(part)
        return result

    def ranks(self, chosen: Array, first: int = 0) -> Column:
        """For each true entry, how many come before it, plus `first`."""
        result = self.column(np.uint32)
        for part in self.parts(chosen):
            result.append(first - 1 + np.cumsum(part, dtype=np.int64))
            first += int(np.count_nonzero(part))
        return result

    def context_groups(self, context: Array, parents: int) -> Iterator[tuple[slice, slice, np.ndarray]]:
        """Spans of the order below, the spans of their n-grams, and each n-gram's context within the first."""
        first = start = 0
        while first < parents:
            rows, part = self.rows, context[start : start + self.rows]
            while start + rows < len(context) and part[-1] == first:  # one context has that many words after it
                part = context[start : start + (rows := 2 * rows)]
            last = min(first + self.rows, int(part[-1]) if start + rows < len(context) else parents)
            stop = start + int(np.searchsorted(part, last))
            yield slice(first, last), slice(start, stop), part[: stop - start] - first
            first, start = last, stop

    def gather_sorted(self, array: Array, ascending: np.ndarray) -> np.ndarray:
        """`array[ascending]`."""
        parts, at = [array[:0]], 0
        while at < len(ascending):
            first = int(ascending[at])
            stop = int(np.searchsorted(ascending, first + self.rows))
            parts.append(array[first : int(ascending[stop - 1]) + 1][ascending[at:stop] - first])
            at = stop
        return np.concatenate(parts)


class Links:
    """Indices, in any order, into a table of `size` rows. Each span of them is grouped by the table's blocks once,
    so that a pass reads everything once, however many blocks there are."""

    def __init__(self, index: Array, size: int, space: Workspace) -> None:
        self._space, self._blocks = space, list(space.spans(size, space.block))
        self._index, self._order = index, None
        self._edges = [np.array([span.start, span.stop]) for span in space.spans(len(index))]
        if len(self._blocks) > 1:
            self._index, self._order = space.column(index.dtype), space.column(np.int32)
            for i, part in enumerate(space.parts(index)):
                blocks = (part // space.block).astype(np.uint16)
                self._order.append(order := blocks.argsort(kind="stable"))
                self._index.append(part[order] % space.block)
                self._edges[i] = self._edges[i][0] + np.cumsum([0, *np.bincount(blocks, minlength=len(self._blocks))])

    def _pieces(self, block: int) -> Iterator[slice]:
        return (slice(int(edges[block]), int(edges[block + 1])) for edges in self._edges)

    def gather(self, table: Array) -> Column:
        """`table[index]`."""
        result = self._space.column(table.dtype)
        for number, block in enumerate(self._blocks):
            values = table[block]
            pieces = list(self._pieces(number))
            found = self._space.map(values.take, map(self._index.__getitem__, pieces))
            for piece, part in zip(pieces, found, strict=True):
                result[piece] = part
            del values, found
        if self._order:
            for span in self._space.spans(len(result)):
                values = np.empty(span.stop - span.start, table.dtype)
                values[self._order[span]] = result[span]
                result[span] = values
        return result

    def scatter(self, function: np.ufunc, table: Column, values: Array | None = None) -> None:
        """`function.at(table, index, values)`, where None stands for ones."""
        if self._order and values is not None:
            values = self._space.mapped(table.dtype, np.take, values, self._order)
        for number, block in enumerate(self._blocks):
            part = table[block]
            for piece in self._pieces(number):
                function.at(part, self._index[piece], part.dtype.type(1) if values is None else values[piece])
            table[block] = part
            del part


def default_memory() -> float:
    """Half of what this machine or its container has, up to DEFAULT_BYTES."""
    sizes = [2 * DEFAULT_BYTES]
    with suppress(AttributeError, ValueError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return max(min(sizes) / 2, LEAST_BYTES)
