"""A job's results so far, in the user's cache folder, so that it can go on after a stop."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice, takewhile

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from deepspeech.errors import InputError
from deepspeech.files import naming_errors


class Journal(ExitStack):
    """A line for each result, in order. With no `name`, it keeps nothing."""

    def __init__(self, name: str | None) -> None:
        super().__init__()
        self._path = user_cache_path("deepspeech", appauthor=False) / "jobs" / f"{name}.jsonl"
        self.length, self._file = 0, None
        if name is None:
            return
        with naming_errors(self._path):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            try:
                self.enter_context(FileLock(self._path.with_suffix(".lock"), timeout=0))
            except Timeout:
                raise InputError("the same job is running already") from None
            self._file = self.enter_context(self._path.open("a+b"))
            self._file.seek(0)
            sizes = list(map(len, takewhile(lambda line: line.endswith(b"\n"), self._file)))
            self._file.truncate(sum(sizes))  # a kill can leave half a line
        self.length = len(sizes)

    def entries(self) -> Iterator[tuple[str, bool]]:
        if self._file:
            self._file.seek(0)
            yield from map(json.loads, islice(self._file, self.length))
            self._file.seek(0, os.SEEK_END)

    def add(self, entry: tuple[str, bool]) -> None:
        if self._file:
            with naming_errors(self._path):
                self._file.write(json.dumps(entry).encode() + b"\n")
                self._file.flush()

    def finish(self) -> None:
        if self._file:
            self.close()
            for path in (self._path, self._path.with_suffix(".lock")):
                path.unlink(missing_ok=True)
