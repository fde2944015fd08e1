"""Data sets as shards: Parquet files in Hugging Face's layout or WebDataset tars, on a disk or at an fsspec URL."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from deepspeech.audio import has_audio_suffix
from deepspeech.data.paths import URL
from deepspeech.data.rows import RowMaker
from deepspeech.data.shards.common import (
    SUFFIX,
    Record,
    Shard,
    file_system,
    kind_of,
    module_for,
    naming,
    open_shard,
    shown,
)
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError

BRACES = re.compile(r"\{([0-9]{1,6})\.\.([0-9]{1,6})\}")
SPLIT = re.compile(r"(?<![a-z])(train|test|valid|dev)(?:ation)?(?![a-z])")
SAMPLE_SHARDS = 12
SAMPLE_ROWS, REMOTE_TAR_ROWS = 1000, 200  # of each; a tar's texts cannot be fetched without its audio
RETRY_SECONDS = (0.5, 4.0)  # before a shard at a URL is opened again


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
    if (numbers := BRACES.search(source)) and not Path(source).exists():
        names = (str(number).zfill(len(numbers[1])) for number in range(int(numbers[1]), int(numbers[2]) + 1))
        return [shard for name in names for shard in list_shards(source.replace(numbers[0], name, 1))]
    with naming(source):
        system, path = file_system(source)
        if "*" in source and not Path(source).exists():
            found = system.glob(path, detail=True)
        else:
            found = {path: system.info(path)} if SUFFIX.search(source) else system.find(path, detail=True)
    sizes = {name: facts["size"] or 0 for name, facts in sorted(found.items()) if SUFFIX.search(name)}
    listed = {name: size for name, size in sizes.items() if not Path(name).name.startswith(".")}
    if not listed:
        raise InputError(f"{shown(source)}: there is no .parquet or .tar file")
    splits = {match[1] for name in listed if (match := SPLIT.search(name.removeprefix(path).lower()))}
    if len(splits) > 1 and "*" not in source:
        example = re.sub(r"[0-9][^/]*(?=\.\w+$)", "*", next(iter(listed)).removeprefix(path).lstrip("/"))
        raise InputError(f"{shown(source)}: it has the splits {', '.join(sorted(splits))}; name one, as in {example!r}")
    return [Shard(system.unstrip_protocol(name) if URL.match(source) else name, size) for name, size in listed.items()]


def records(shard: Shard, with_audio: bool) -> Iterator[Record]:
    """Where the shard is damaged, they end in one whose row has that as its problem."""
    name, given = shown(shard.url), 0
    for wait in (*RETRY_SECONDS * bool(URL.match(shard.url)), None):
        rows = RowMaker(name)
        try:
            with naming(shard.url), open_shard(shard.url) as file:
                for record in islice(module_for(shard.url).read(file, shard, rows, with_audio), given, None):
                    given += 1
                    yield record
            return
        except InputError as error:
            if wait is None or not error.__cause__:
                yield Record(rows.bad(0, str(error).removeprefix(f"{name}: ")), None, 1.0)
                return
            time.sleep(wait)


def read_shards(source: str) -> Iterator[Utterance]:
    return (record.row for shard in list_shards(source) for record in records(shard, with_audio=False))


def sample_records(shards: Sequence[Shard]) -> Iterator[tuple[Shard, list[Record]]]:
    """The first rows of shards from all over the list."""
    for shard in shards[:: -(-len(shards) // SAMPLE_SHARDS)]:
        rows = REMOTE_TAR_ROWS if URL.match(shard.url) and kind_of(shard.url) == "tar" else SAMPLE_ROWS
        yield shard, list(islice(records(shard, with_audio=False), rows))
