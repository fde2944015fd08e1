"""WebDataset: a tar in which NAME.flac is followed by NAME.txt or NAME.json. Nothing is unpacked or unpickled."""

import io
import json
import tarfile
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any, BinaryIO

from deepspeech.audio import has_audio_suffix
from deepspeech.data.columns import match_fields
from deepspeech.data.rows import RowMaker
from deepspeech.data.shards.common import DESCRIBING, Item, Record, Shard, member_name

MAX_TEXT_BYTES = 1 << 22


def read(file: BinaryIO, shard: Shard, rows: RowMaker, with_audio: bool) -> Iterator[Record]:
    archive = tarfile.TarFile(fileobj=file)
    for line, (name, members) in enumerate(groupby(_files(archive), _sample_name), 1):
        fields, data, problem = dict[str, Any](), None, ""
        for member in members:
            kind = member.name.rpartition(".")[2].lower()
            if has_audio_suffix(member.name):
                fields["audio"] = member_name(shard, member.offset)
                data = _content(archive, member) if with_audio else None
            elif kind in ("txt", "text", "transcript", "json") and member.size <= MAX_TEXT_BYTES:
                try:
                    text = _content(archive, member).decode("utf-8-sig")
                    fields = (
                        _described(json.loads(text)) | fields if kind == "json" else fields | {"text": text.strip()}
                    )
                except (ValueError, TypeError, RecursionError):
                    problem = f"{name}.{kind} is not valid {'JSON' if kind == 'json' else 'UTF-8'}"
        row = rows.bad(line, problem) if problem else rows.make(line, fields)
        yield Record(row, data, min(archive.offset / max(shard.size, 1), 1))


class Members:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def get(self, number: int) -> bytes:
        self._file.seek(number)
        archive = tarfile.TarFile(fileobj=self._file)
        return _content(archive, next(_files(archive)))


def write(file: BinaryIO, items: Iterable[Item]) -> None:
    with tarfile.TarFile(fileobj=file, mode="w") as archive:
        for item in items:
            fields = json.dumps({name: value for name, value in item.fields.items() if value}, ensure_ascii=False)
            for name, data in ((item.name, item.data), (f"{item.name.partition('.')[0]}.json", fields.encode())):
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))


def _files(archive: Any) -> Iterator[tarfile.TarInfo]:
    while member := archive.next():
        archive.members.clear()
        if member.isfile() and not member.issparse() and not PurePosixPath(member.name).name.startswith("."):
            yield member
    archive.fileobj.seek(archive.offset)
    if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):  # tarfile takes damage for the end
        raise tarfile.ReadError(f"it breaks off at byte {archive.offset:,}")


def _sample_name(member: tarfile.TarInfo) -> str:
    folder, slash, name = member.name.rpartition("/")
    return folder + slash + name.partition(".")[0]


def _content(archive: Any, member: tarfile.TarInfo) -> bytes:
    return bytes(archive.extractfile(member).read())


def _described(entry: Any) -> dict[str, Any]:
    keys = list(entry := dict(entry))
    return {field: entry[keys[at]] for field, at in match_fields(keys).items() if field in DESCRIBING}
