"""Reading text and compressed files, and writing files and folders so that a crash never leaves half of one."""

import bz2
import gzip
import lzma
import os
import shutil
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


def read_lines(path: Path) -> Iterator[str]:
    with naming_errors(path), path.open(encoding="utf-8-sig") as file:
        for line in file:
            yield checked_text(line, path)


def checked_text(text: str, path: Path) -> str:
    """UTF-16 with no byte-order mark decodes as UTF-8, with a NUL after each letter."""
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole and on disk."""
    draft = _draft_of(path)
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


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill, which appears under the name `path` only once it is whole."""
    check_unused(path)
    draft = _draft_of(path.absolute())
    shutil.rmtree(draft, ignore_errors=True)
    try:
        with naming_errors(path):
            draft.mkdir(parents=True)
            yield draft
            if path.exists():
                path.rmdir()
            draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def check_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path}: it exists already; name a new or empty folder")


def _draft_of(path: Path) -> Path:
    """Its name is short, since that of `path` may be as long as the disk allows."""
    return path.with_name(f".{path.name[:40]}.{zlib.crc32(os.fsencode(path.name)):08x}.partial")
