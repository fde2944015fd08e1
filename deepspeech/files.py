"""Opening compressed files, and writing files so that a crash never leaves half of one."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from deepspeech.errors import InputError

ASSETS = Path(__file__).parent / "assets"
COMPRESSORS: dict[str, Any] = {".gz": partial(gzip.open, compresslevel=4), ".bz2": bz2.open, ".xz": lzma.open}

PathLike = str | os.PathLike[str]


def through_compressor(file: BinaryIO, path: Path, mode: str) -> BinaryIO:
    """Wrap `file` in the compressor that the name `path` calls for, if any."""
    compressor = COMPRESSORS.get(path.suffix.lower())
    return compressor(file, mode) if compressor else file


@contextmanager
def naming_errors(path: object) -> Iterator[None]:
    """Turn a failure to read or write `path` into an `InputError` that names it."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the compressed data is cut short or damaged") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole and on disk."""
    draft = path.with_name(f".{path.name}.partial")
    with naming_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield cast(BinaryIO, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
