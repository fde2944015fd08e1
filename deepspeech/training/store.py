"""The SQLite files in a cache, which runs and ranks can share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from deepspeech.errors import InputError
from deepspeech.files import naming_errors

PATIENCE = 600  # seconds that a reader waits for another's commit


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=PATIENCE)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise InputError(f"{path.parent}: {error}; this cache can be deleted safely") from error


@contextmanager
def filling(path: Path, lock: str, schema: str) -> Iterator[sqlite3.Connection]:
    """The first to ask computes what is missing, while the others wait for the file named `lock`."""
    with naming_errors(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(lock)), reading(path) as connection:
            connection.execute(schema)
            yield connection
            connection.commit()
