"""Data sets as shards: Parquet files in Hugging Face's layout or WebDataset tars, on a disk or at an fsspec URL.

A row's audio goes by the name SHARD#NUMBER, which a manifest can hold as it would a path.
"""

import importlib
import io
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from deepspeech.audio import Reader, Track, has_audio_suffix
from deepspeech.data.paths import URL
from deepspeech.data.rows import RowMaker
from deepspeech.data.shards.common import Record, Shard
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError, first_line, require_extra

KINDS = ("parquet", "tar")  # each is a suffix, and a module here
SUFFIX = re.compile(rf"\.({'|'.join(KINDS)})(?:\?[^/#]*=[^#]*)?$", re.IGNORECASE)
MEMBER = re.compile(r"(.*)#([0-9]{12})")
BRACES = re.compile(r"\{([0-9]{1,6})\.\.([0-9]{1,6})\}")
SPLIT = re.compile(r"(?<![a-z])(train|test|valid|dev)(?:ation)?(?![a-z])")
SAMPLE_SHARDS, SAMPLE_ROWS = 12, 1000  # and of each


def is_shards(source: str) -> bool:
    """A folder counts if it has shards and no recordings."""
    if not Path(source).is_dir():
        return bool(URL.match(source) or SUFFIX.search(source))
    found = False
    for _, _, names in os.walk(source):
        if "wav.scp" in names or any(map(has_audio_suffix, names)):
            return False
        found = found or any(map(SUFFIX.search, names))
    return found


def list_shards(source: str) -> list[Shard]:
    """`source` is a shard or a folder of them, and may have * or a range such as {000..099}."""
    require_extra("shards", "Parquet or tar data", "fsspec")
    import fsspec

    if (numbers := BRACES.search(source)) and not Path(source).exists():
        names = (str(number).zfill(len(numbers[1])) for number in range(int(numbers[1]), int(numbers[2]) + 1))
        return [shard for name in names for shard in list_shards(source.replace(numbers[0], name, 1))]
    with _naming(source):
        system, path = fsspec.core.url_to_fs(source)
        if "*" in source and not Path(source).exists():
            found = system.glob(path, detail=True)
        else:
            found = {path: system.info(path)} if SUFFIX.search(source) else system.find(path, detail=True)
    sizes = {name: facts["size"] or 0 for name, facts in sorted(found.items()) if SUFFIX.search(name)}
    shown = {name: size for name, size in sizes.items() if not Path(name).name.startswith(".")}
    if not shown:
        raise InputError(f"{source}: there is no .parquet or .tar file")
    splits = {match[1] for name in shown if (match := SPLIT.search(name.removeprefix(path).lower()))}
    if len(splits) > 1 and "*" not in source:
        raise InputError(f"{source}: it has the splits {', '.join(sorted(splits))}; name one, as in 'train-*.parquet'")
    return [Shard(system.unstrip_protocol(name) if URL.match(source) else name, size) for name, size in shown.items()]


def records(shard: Shard, with_audio: bool) -> Iterator[Record]:
    """Where the shard is damaged, they end in one whose row has that as its problem."""
    rows = RowMaker(shard.url, Path(shard.url).parent)
    try:
        with _naming(shard.url), _open(shard.url) as file:
            yield from module_for(shard.url).read(file, shard, rows, with_audio)
    except InputError as error:
        yield Record(rows.bad(0, str(error).removeprefix(f"{shard.url}: ")), None, 1.0)


def read_shards(source: str) -> Iterator[Utterance]:
    return (record.row for shard in list_shards(source) for record in records(shard, with_audio=False))


def sample_records(shards: Sequence[Shard]) -> Iterator[tuple[Shard, list[Record]]]:
    """The first rows of shards from all over the list."""
    for shard in shards[:: -(-len(shards) // SAMPLE_SHARDS)]:
        yield shard, list(islice(records(shard, with_audio=False), SAMPLE_ROWS))


def module_for(name: str) -> Any:
    kind = SUFFIX.search(name)
    return importlib.import_module(f"{__name__}.{kind[1].lower() if kind else name}")


def is_member(audio: str) -> bool:
    return bool("#" in audio and (found := MEMBER.fullmatch(audio)) and SUFFIX.search(found[1]))


def member_bytes(audio: str) -> bytes:
    url, _, number = audio.rpartition("#")
    with _naming(audio):
        lock, members = _members(url, shard_stamp(audio))
        with lock:
            return bytes(members.get(int(number)))


def shard_stamp(audio: str) -> str:
    """Changes with the bytes of a member's shard."""
    url = audio.rpartition("#")[0]
    with _naming(url):
        if URL.match(url):
            return _remote_stamp(url)
        status = Path(url).stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def reader_for(audio: str, data: bytes | None = None, **options: Any) -> Reader:
    """For a row's audio, be it a path or a member. `data` are its bytes, where those are at hand."""
    return _MemberReader(audio, data, **options) if is_member(audio) else Reader(audio, **options)


class _MemberReader(Reader):
    def __init__(self, audio: str, data: bytes | None, **options: Any) -> None:
        super().__init__(audio, **options)
        self._data = data

    def tracks(self, apart: bool = False) -> Iterator[Track]:
        self._source = io.BytesIO(member_bytes(self.name) if self._data is None else self._data)
        yield from super().tracks(apart)


@lru_cache(64)
def _remote_stamp(url: str) -> str:
    import fsspec

    system, path = fsspec.core.url_to_fs(url)
    return str(system.ukey(path)) + str(system.size(path))


@lru_cache(3)
def _members(url: str, stamp: str) -> tuple[threading.Lock, Any]:
    return threading.Lock(), module_for(url).Members(_open(url))


def _open(url: str) -> Any:
    if not URL.match(url):
        return Path(url).open("rb")
    require_extra("shards", "data at a URL", "fsspec")
    import fsspec

    system, path = fsspec.core.url_to_fs(url)
    return system.open(path, "rb")


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{name}: No such file or directory") from error
    except Exception as error:  # each file system and each format has errors of its own
        raise InputError(f"{name}: it is damaged or cannot be read ({first_line(error)[:200]})") from error
