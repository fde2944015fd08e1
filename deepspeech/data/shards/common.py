"""What the formats of shards share."""

import importlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from deepspeech.data.paths import URL
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError, first_line, require_extra

KINDS = ("parquet", "tar")  # each is a suffix, and a module here
SUFFIX = re.compile(rf"\.({'|'.join(KINDS)})(?:\?[^/#]*=[^#]*)?$", re.IGNORECASE)
SECRET = re.compile(r"(?<=://)[^/@\s]*:[^/@\s]*@|\?[^/#\s]*=[^#\s']*")  # a URL's password, or its query
# The fields that count beside audio that a shard holds. Its times would be those of the recording that it was cut from.
DESCRIBING = ("text", "speaker", "labelled_by")


class Shard(NamedTuple):
    url: str  # or an absolute path
    size: int  # bytes


class Record(NamedTuple):
    row: Utterance
    data: bytes | None  # the audio file, if the shard holds it and it was asked for
    share: float  # of the shard, that has been read


class Item(NamedTuple):
    """A row to write."""

    name: str  # of its audio file, with one dot
    data: bytes
    fields: dict[str, Any]


def member_name(shard: Shard, number: int) -> str:
    return f"{shard.url}#{number:012}"  # padded, so that names sort in the shard's order


def shown(text: str) -> str:
    """For a message or a report: without the credentials that a URL may hold."""
    return SECRET.sub("", text) if "://" in text else text


def kind_of(url: str) -> str:
    return found[1].lower() if (found := SUFFIX.search(url)) else url


def module_for(url_or_kind: str) -> Any:
    return importlib.import_module(f"{__package__}.{kind_of(url_or_kind)}")


def file_system(url: str) -> tuple[Any, str]:
    """And the path in it."""
    require_extra("shards", "Parquet or tar data", "fsspec")
    import fsspec

    system, path = fsspec.core.url_to_fs(url)
    return system, path


def open_shard(url: str) -> Any:
    if not URL.match(url):
        return Path(url).open("rb")
    system, path = file_system(url)
    return system.open(path, "rb")


@contextmanager
def naming(url: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{shown(url)}: No such file or directory") from error
    except Exception as error:  # each file system and each format has errors of its own
        raise InputError(shown(f"{url}: it is damaged or cannot be read ({first_line(error)[:200]})")) from error
