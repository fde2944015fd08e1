"""Telling a data set's format from its path."""

import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from deepspeech.audio import has_audio_suffix
from deepspeech.data.annotations import reading
from deepspeech.data.folders import read_folder
from deepspeech.data.jsonl import read_json
from deepspeech.data.kaldi import read_kaldi
from deepspeech.data.shards import is_shards, list_shards, read_shards, sample_records
from deepspeech.data.shards.common import shown
from deepspeech.data.table import NO_HEADER, NoHeader, read_table
from deepspeech.data.utterance import Utterance
from deepspeech.data.workbook import WORKBOOKS, read_workbook
from deepspeech.errors import InputError
from deepspeech.files import PathLike, naming_errors
from deepspeech.text.markup import without_speaker_labels


def _read_annotated(path: Path, tiers: list[str]) -> Iterator[Utterance]:
    if not (annotations := reading.read_annotations(path)):
        raise InputError(f"{path}: {NO_HEADER}")
    return reading.annotated_rows(path, annotations, tiers, strict=True)


def _read_any_table(path: Path, tiers: list[str]) -> Iterator[Utterance]:
    """One that names no recordings may be what ELAN or Praat exports."""
    try:
        return _read_annotated(path, tiers) if tiers else read_table(path)
    except InputError as error:
        is_export = isinstance(error, NoHeader) or isinstance(error.__cause__, UnicodeDecodeError)
        if tiers or not is_export or not reading.read_annotations(path):
            raise
    return _read_annotated(path, tiers)


# The first that claims a path reads it. It also gets the tiers or sheets that were named after the path.
READERS: list[tuple[Callable[[Path], bool], Callable[[Path, list[str]], Iterator[Utterance]]]] = [
    (lambda path: (path / "wav.scp").is_file(), lambda path, _: read_kaldi(path)),
    (Path.is_dir, read_folder),
    (lambda path: path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".manifest"), lambda path, _: read_json(path)),
    (lambda path: path.suffix.lower() in reading.SUFFIXES, _read_annotated),
    (lambda path: path.suffix.lower() in WORKBOOKS, read_workbook),
    (lambda path: True, _read_any_table),
]
PACKED = (".tar.gz", ".tgz", ".tar.xz", ".tar.bz2", ".zip")
log = logging.getLogger(__name__)


def read_data(*paths: PathLike) -> list[Utterance]:
    """Every row of each source, unusable ones included: those have a `problem`."""
    utterances: list[Utterance] = []
    for source in (os.fspath(path) for path in paths):
        rows = list(read_shards(source) if is_shards(source) else _read_file(*reading.split_tiers(source)))
        if not rows:
            raise InputError(f"{shown(source)}: it holds no utterances")
        if all(row.problem for row in rows):
            is_folder = Path(source).is_dir() and not rows[0].line
            hint = "; if a table lists the transcripts, name that file" if is_folder else ""
            raise InputError(f"{shown(source)}: no row is usable. The first, {rows[0].place}: {rows[0].problem}{hint}")
        kept = without_speaker_names(rows)
        if changed := [row.text for row, own in zip(rows, kept, strict=True) if own is not row]:
            log.info(
                "%s: speaker labels are dropped from %d rows, as in %r", shown(source), len(changed), changed[0][:40]
            )
        utterances += kept
    return utterances


def sample_data(*paths: PathLike) -> list[Utterance]:
    """`read_data`, but of shards it gives only some thousands of rows."""
    rows: list[Utterance] = []
    for source in (os.fspath(path) for path in paths):
        if is_shards(source):
            rows += [record.row for _, records in sample_records(list_shards(source)) for record in records]
        else:
            rows += read_data(source)
    return rows


def check_exists(source: str) -> None:
    with naming_errors(source):
        _ = list_shards(source) if is_shards(source) else Path(reading.split_tiers(source)[0]).stat()


def _read_file(name: str, tiers: list[str]) -> Iterator[Utterance]:
    if (path := Path(name)).suffix.lower() == ".numbers":
        raise InputError(f"{path}: Numbers' own files are not read; export the sheet for Excel")
    if path.name.lower().endswith(PACKED):
        raise InputError(f"{path}: a compressed archive is not read; unpack it, or decompress it if it is a shard")
    if has_audio_suffix(path.name) and path.is_file():
        raise InputError(f"{path}: this is a recording; give a manifest, a table or a folder with transcripts")
    if path.is_fifo() or path.is_char_device():
        raise InputError(f"{path}: data cannot come from a pipe, since its paths start from its folder; save it first")
    return next(reader for claims, reader in READERS if claims(path))(path, tiers)


def without_speaker_names(rows: list[Utterance]) -> list[Utterance]:
    texts = without_speaker_labels([row.text for row in rows], {row.speaker for row in rows})
    return [row if text == row.text else row._replace(text=text) for row, text in zip(rows, texts, strict=True)]
