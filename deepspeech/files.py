"""Reading text and compressed files, and writing files and folders so that a crash never leaves half of one."""

import bz2
import codecs
import gzip
import lzma
import os
import secrets
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from deepspeech.drafts import SUFFIX, draft_of, is_draft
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


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 with a byte-order mark, as Praat and ELAN save."""
    with naming_errors(path):
        with path.open("rb") as file:
            encoding = "utf-16" if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        return checked_text(path.read_text(encoding), path)


def checked_text(text: str, path: Path) -> str:
    """UTF-16 with no byte-order mark decodes as UTF-8, with a NUL after each letter."""
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


@contextmanager
def replacing(path: Path, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place and the permissions of `path` only once it is whole and on disk."""
    with naming_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(path.name, path.parent, is_folder=False) as draft:
            with draft.open("wb") as file:
                _copy_permissions(path, draft)
                yield cast(BinaryIO, file)
                file.flush()
                os.fsync(file.fileno())
            if not overwrite:
                path.touch(exist_ok=False)
            draft.replace(path)


@contextmanager
def replacing_unseen(path: Path) -> Iterator[BinaryIO]:
    """`replacing`, for a large file. Where it can, it has no name until it is whole, so a kill leaves nothing."""
    try:
        descriptor = os.open(path.parent, getattr(os, "O_TMPFILE", -1) | os.O_WRONLY, 0o666)
        unnamed = Path(f"/proc/self/fd/{descriptor}")
        unnamed.stat()
    except OSError:
        with replacing(path) as named:
            yield named
        return
    with naming_errors(path), os.fdopen(descriptor, "wb") as file:
        _copy_permissions(path, unnamed)
        yield file
        file.flush()
        os.fsync(descriptor)
        draft = path.with_name(f".{secrets.token_hex(8)}{SUFFIX}")
        os.link(unnamed, draft, follow_symlinks=True)
        draft.replace(path)


def _copy_permissions(source: Path, target: Path) -> None:
    with suppress(OSError):  # there is no such file, or the disk has no permissions
        old = source.stat()
        for owner in (old.st_uid, -1) if hasattr(os, "chown") else ():  # only root can give a file away
            with suppress(OSError):
                os.chown(target, owner, old.st_gid)
        target.chmod(stat.S_IMODE(old.st_mode))


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill, whose content appears under the name `path` only once it is whole."""
    check_unused(path)
    with naming_errors(path):
        target = Path(os.path.realpath(path))
        # A folder that exists stays: it may be a mount point, or where a shell stands.
        parent = target if target.is_dir() else target.parent
        parent.mkdir(parents=True, exist_ok=True)
        with draft_of(target.name, parent, is_folder=True) as draft:
            try:
                yield draft
            except InputError as error:
                raise InputError(str(error).replace(str(draft), str(path))) from error
            try:
                _move_in(draft, target)
            except (InputError, OSError) as error:
                kept = draft.rename(parent / f"{target.name[:40]}-{secrets.token_hex(4)}")
                cause = error.strerror if isinstance(error, OSError) else "something else has been put there"
                raise InputError(f"{path}: {cause}, so the result is in {kept}") from error


def _move_in(draft: Path, target: Path) -> None:
    check_unused(target)
    if not target.exists():
        draft.rename(target)
        return
    for entry in list(draft.iterdir()):
        entry.rename(target / entry.name)
    draft.rmdir()


def check_unused(path: Path) -> None:
    with naming_errors(path):
        if path.exists() and (not path.is_dir() or not all(map(is_draft, path.iterdir()))):
            raise InputError(f"{path}: it exists already; name a new or empty folder")
