"""A job's results so far, in the user's cache folder, so that it can go on after a stop."""

import json
from contextlib import ExitStack
from itertools import takewhile

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from deepspeech.errors import InputError
from deepspeech.files import naming_errors


class Journal(ExitStack):
    """A line for each item that is done: its number and its result."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._path = user_cache_path("deepspeech", appauthor=False) / "jobs" / f"{name}.jsonl"
        with naming_errors(self._path):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            try:
                self.enter_context(FileLock(self._path.with_suffix(".lock"), timeout=0))
            except Timeout:
                raise InputError("the same job is running already") from None
            self._file = self.enter_context(self._path.open("a+b"))
            self._file.seek(0)
            lines = list(takewhile(lambda line: line.endswith(b"\n"), self._file))
            self._file.truncate(sum(map(len, lines)))  # a kill can leave half a line
        self.done: dict[int, str] = dict(map(json.loads, lines))

    def add(self, number: int, result: str) -> None:
        with naming_errors(self._path):
            self._file.write(json.dumps([number, result]).encode() + b"\n")
            self._file.flush()

    def delete(self) -> None:
        self.close()
        for path in (self._path, self._path.with_suffix(".lock")):
            path.unlink(missing_ok=True)
