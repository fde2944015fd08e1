"""Parquet, where a column of {bytes, path} holds the audio, or a column of paths names it."""

import json
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import accumulate, batched
from typing import Any, BinaryIO

from deepspeech.data.columns import check_times, match_fields
from deepspeech.data.paths import URL
from deepspeech.data.rows import RowMaker
from deepspeech.data.shards.common import DESCRIBING, Item, Record, Shard, member_name
from deepspeech.errors import InputError, require_extra

require_extra("shards", "Parquet data", "pyarrow")
import pyarrow as pa  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402

GROUP_ROWS = 100  # as Hugging Face writes audio
BUFFER = 1 << 20  # bytes of a column that are read at once


def read(file: BinaryIO, shard: Shard, rows: RowMaker, with_audio: bool) -> Iterator[Record]:
    table, line = _table(file), 0
    names, held = table.schema_arrow.names, _audio_column(table)
    fields = match_fields(names)
    if "text" not in fields or not (held or "audio" in fields):
        raise InputError(f"{rows.source}: it needs a column of audio and one of text, and has {', '.join(names)}")
    columns = {field: names[at] for field, at in fields.items() if not held or field in DESCRIBING}
    if not held:
        check_times(names, fields, rows.source)
    # A row's bytes are read only to be used, or to see that there are some.
    reads_audio = held and (with_audio or not _always_has_bytes(table, held))
    for batch in table.iter_batches(GROUP_ROWS, columns=[*columns.values(), *[held] * bool(reads_audio)]):
        made, contents = [], []
        for entry in batch.to_pylist():
            values, line = {field: entry[name] for field, name in columns.items()}, line + 1
            audio = _as_struct(entry[held]) if reads_audio else {"path": values.get("audio")}
            is_inside = held and (not reads_audio or audio.get("bytes") is not None)
            name = member_name(shard, line - 1) if is_inside else audio.get("path")
            if URL.match(shard.url) and not is_inside:
                made.append(rows.bad(line, "a shard at a URL must hold its audio, and this row only names it"))
            else:
                made.append(rows.make(line, values | {"audio": name}))
            contents.append(audio.get("bytes"))
        for row, data in zip(rows.finish(made), contents, strict=True):
            yield Record(row, data, row.line / table.metadata.num_rows)


class Members:
    """Rows in order cost one reading of their group."""

    def __init__(self, file: BinaryIO) -> None:
        self._table = table = _table(file)
        self._starts = [0, *accumulate(table.metadata.row_group(i).num_rows for i in range(table.num_row_groups))]
        self._group, self._column = -1, pa.array([])

    def get(self, number: int) -> bytes:
        if (group := bisect(self._starts, number) - 1) != self._group:
            self._column, self._group = self._table.read_row_group(group, [_audio_column(self._table)])[0], group
        return bytes(_as_struct(self._column[number - self._starts[group]].as_py())["bytes"])


def write(file: BinaryIO, items: Iterable[Item]) -> None:
    columns = {"audio": pa.struct({"bytes": pa.binary(), "path": pa.string()}), "duration": pa.float64()}
    columns |= dict.fromkeys(("text", "speaker", "model_labelled"), pa.string())
    features = {"info": {"features": {"audio": {"_type": "Audio"}}}}
    schema = pa.schema(columns, {"huggingface": json.dumps(features)})
    with pq.ParquetWriter(file, schema, use_dictionary=False, write_page_checksum=True) as writer:
        for group in batched(items, GROUP_ROWS):
            entries = [{"audio": {"bytes": item.data, "path": item.name}, **item.fields} for item in group]
            writer.write_table(pa.Table.from_pylist(entries, schema))


def _table(file: BinaryIO) -> Any:
    return pq.ParquetFile(file, buffer_size=BUFFER, pre_buffer=False, page_checksum_verification=True)


def _audio_column(table: Any) -> str | None:
    def holds_bytes(kind: Any) -> bool:
        return bool(kind.get_field_index("bytes") >= 0 if pa.types.is_struct(kind) else "binary" in str(kind))

    names = [column.name for column in table.schema_arrow if holds_bytes(column.type)]
    return str(names[match_fields(names).get("audio", 0)]) if names else None


def _always_has_bytes(table: Any, name: str) -> bool:
    leaf = next(i for i, column in enumerate(table.schema) if column.path in (name, f"{name}.bytes"))
    facts = (table.metadata.row_group(i).column(leaf).statistics for i in range(table.num_row_groups))
    return all(group is not None and group.null_count == 0 for group in facts)


def _as_struct(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"bytes": value}
