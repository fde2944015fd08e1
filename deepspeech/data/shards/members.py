"""A row's audio inside a shard goes by the name SHARD#NUMBER, which a manifest can hold as it would a path."""

import io
import re
import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from deepspeech.audio import Reader, Track
from deepspeech.data.paths import URL
from deepspeech.data.shards.common import SUFFIX, file_system, module_for, naming, open_shard, shown
from deepspeech.errors import InputError

MEMBER = re.compile(r"(.*)#([0-9]{12})")


def is_member(audio: str) -> bool:
    return bool("#" in audio and (found := MEMBER.fullmatch(audio)) and SUFFIX.search(found[1]))


def member_bytes(audio: str) -> bytes:
    url, _, number = audio.rpartition("#")
    with naming(audio):
        lock, members = _members(url, stamp_of(audio))
        with lock:
            return bytes(members.get(int(number)))


def reader_for(audio: str, data: bytes | None = None, **options: Any) -> Reader:
    """For a row's audio, be it a path or a member. `data` are its bytes, where those are at hand."""
    return _MemberReader(audio, data, **options) if is_member(audio) else Reader(audio, **options)


def stamp_of(audio: str) -> str:
    """Changes with the bytes of a file or a member's shard, and is empty for one that is not there."""
    path = audio.rpartition("#")[0] if is_member(audio) else audio
    try:
        if path != audio and URL.match(path):
            return _remote_stamp(path)
        status = Path(path).stat()
    except (OSError, InputError, ValueError):
        return ""
    # Copying can keep the size and modification time, but not the inode and its time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


class _MemberReader(Reader):
    def __init__(self, audio: str, data: bytes | None, **options: Any) -> None:
        super().__init__(shown(audio), **options)
        self._audio, self._data, self.path = audio, data, None

    def tracks(self, apart: bool = False) -> Iterator[Track]:
        self._source = io.BytesIO(member_bytes(self._audio) if self._data is None else self._data)
        yield from super().tracks(apart)


@lru_cache(64)
def _remote_stamp(url: str) -> str:
    with naming(url):
        system, path = file_system(url)
        return f"{system.size(path)} {system.ukey(path)}"


@lru_cache(3)
def _members(url: str, stamp: str) -> tuple[threading.Lock, Any]:
    return threading.Lock(), module_for(url).Members(open_shard(url))
