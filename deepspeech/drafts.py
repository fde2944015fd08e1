"""Hidden files and folders in which a result is made. Each writer has its own."""

import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

SUFFIX = ".partial"
SLOTS = 16  # writers of one result whose drafts the next can find, if they are killed


@contextmanager
def draft_of(name: str, parent: Path, is_folder: bool) -> Iterator[Path]:
    """A new, empty draft in `parent`, for the caller to fill and move away. It is removed if that fails."""
    # Short, since `name` may be as long as the disk allows.
    stem = f".{name[:40]}.{zlib.crc32(os.fsencode(name)):08x}"
    create = Path.mkdir if is_folder else lambda path: path.touch(exist_ok=False)
    with ExitStack() as locks:
        slots = (parent / f"{stem}.{slot}{SUFFIX}" for slot in range(SLOTS))
        draft = next((slot for slot in slots if _claim(slot, create, locks)), None)
        if draft is None:
            create(draft := parent / f"{stem}.{secrets.token_hex(8)}{SUFFIX}")
        try:
            yield draft
        except BaseException:
            _remove(draft)
            raise


def is_draft(path: Path) -> bool:
    return path.name.startswith(".") and path.name.endswith(SUFFIX)


def _claim(draft: Path, create: Callable[[Path], None], locks: ExitStack) -> bool:
    """Create and lock `draft`. One that exists with no lock was left by a writer that died, and is cleared away."""
    if sys.platform == "win32":
        return False
    try:
        if os.path.lexists(draft):
            with _locked(draft):
                _remove(draft)
        create(draft)
    except OSError:
        return False
    with suppress(OSError):
        try:
            locks.enter_context(_locked(draft))
        except (BlockingIOError, FileNotFoundError):  # another writer took it for a dead one's
            return False
    return True  # also on a disk with no locks, where nobody can clear it away


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    import fcntl

    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if not os.path.samestat(os.fstat(descriptor), path.lstat()):
            raise BlockingIOError
        yield
    finally:
        os.close(descriptor)


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
