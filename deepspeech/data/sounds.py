"""Decoding each row of a data set: the facts that checks need about its audio."""

import hashlib
import io
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deepspeech import audio
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data.clips import ClipReader, reading_order, span_seconds
from deepspeech.data.shards.common import Record, shown
from deepspeech.data.shards.members import is_member, member_bytes
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import naming_errors
from deepspeech.parallel import available_cores, ordered_map
from deepspeech.progress import tracked

SILENCE = 1e-4  # peak to peak: about three steps of 16-bit audio
MAX_THREADS = 8  # decoding holds the interpreter's lock for part of the time
FULL_SCALE = 32767
HELD_SECONDS = 60  # up to here, a clip's identity is that of its 16-bit samples, which its copy in a shard has too


class Sound(NamedTuple):
    seconds: float = 0.0
    identity: int = 0  # equal for the same audio
    origin: int = 0  # for kept audio: of the file's bytes, which unlike its samples are the same on every machine
    problem: str = ""


def decode(utterances: Sequence[Utterance], keep_seconds: float = 0.0) -> Iterator[tuple[int, Sound, bytes]]:
    """Decode each utterance, file by file. Yields its index, its facts and, if short enough, its 16-bit samples."""

    def decode(indices: list[int]) -> list[tuple[int, Sound, bytes]]:
        reader, origin = ClipReader(strict=True), checksum(utterances[indices[0]].audio) if keep_seconds else 0
        rows = ((i, *decode_row(utterances[i], keep_seconds, reader)) for i in indices)
        return [(i, sound._replace(origin=origin), samples) for i, sound, samples in rows]

    order = reading_order(utterances)
    files = (list(indices) for _, indices in groupby(order, lambda i: utterances[i].audio))
    decoded = ordered_map(decode, files, min(available_cores(), MAX_THREADS))
    return tracked((row for rows in decoded for row in rows), len(order), "Decoding audio")


def checksum(path: str) -> int:
    if is_member(path):
        try:
            return _number(hashlib.sha1(member_bytes(path), usedforsecurity=False).digest())
        except InputError:
            return 0
    if not os.access(path, os.R_OK) or not Path(path).is_file():  # decoding says why
        return 0
    with naming_errors(path), Path(path).open("rb") as file:
        return _number(hashlib.file_digest(file, "sha1").digest())


def _number(digest: bytes) -> int:
    return int.from_bytes(digest[:8], signed=True)


def describe(utterances: Sequence[Utterance]) -> list[Sound]:
    return [sound for _, sound, _ in sorted(decode(utterances))]


def decode_records(records: Sequence[Record], keep_seconds: float) -> list[tuple[Sound, bytes]]:
    shared, order = ClipReader(strict=True), reading_order([record.row for record in records])
    decoded = {i: decode_row(records[i].row, keep_seconds, _reader(records[i], shared)) for i in order}
    return [decoded[i] for i in range(len(records))]


def _reader(record: Record, shared: ClipReader) -> ClipReader:
    return shared if record.data is None else ClipReader(True, record.data)


def decode_row(utterance: Utterance, keep_seconds: float, reader: ClipReader) -> tuple[Sound, bytes]:
    digest, length, swing, kept = hashlib.sha1(usedforsecurity=False), 0, 0.0, []
    try:
        for block in filter(len, reader.blocks(utterance)):
            digest.update(block.data)
            length, swing = length + len(block), max(swing, float(np.ptp(block)))
            if length <= max(keep_seconds, HELD_SECONDS) * SAMPLE_RATE:
                kept.append(block)
    except InputError as error:
        return Sound(problem=str(error)), b""
    seconds = length / SAMPLE_RATE
    if swing < SILENCE:
        return Sound(seconds, problem=f"{shown(utterance.audio)}: the audio is {'silent' if length else 'empty'}"), b""
    data = at_full_scale(np.concatenate(kept)).tobytes() if seconds <= max(keep_seconds, HELD_SECONDS) else b""
    digest = hashlib.sha1(data, usedforsecurity=False) if seconds <= HELD_SECONDS else digest
    return Sound(seconds, _number(digest.digest())), data * (seconds <= keep_seconds)


def at_full_scale(samples: np.ndarray) -> np.ndarray:
    """In 16 bits, where a quiet recording keeps its detail that way. Silence stays silence."""
    peak = np.abs(samples).max()
    return (samples * (FULL_SCALE / peak if peak >= SILENCE / 2 else 0)).round().astype("<i2")


def probe(utterances: Sequence[Utterance]) -> list[Sound]:
    """What headers alone tell: no silence, no damage past the start, and only a repeated path is a duplicate."""

    @cache
    def seconds_of(path: str) -> float:
        source = io.BytesIO(member_bytes(path)) if is_member(path) else path
        return audio.stated_seconds(source, path) or len(ClipReader().read(Utterance(path, "", ""))) / SAMPLE_RATE

    return [_from_header(row, seconds_of) for row in tracked(utterances, len(utterances), "Reading headers")]


def _from_header(utterance: Utterance, seconds_of: Callable[[str], float]) -> Sound:
    if utterance.problem:
        return Sound(problem=utterance.problem)
    try:
        seconds = span_seconds(utterance, seconds_of(utterance.audio))
        return Sound(seconds, hash((utterance.audio, utterance.channel, utterance.offset, utterance.duration)))
    except InputError as error:
        return Sound(problem=str(error))
