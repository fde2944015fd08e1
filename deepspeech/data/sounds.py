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
from deepspeech.data.shards import is_member, member_bytes
from deepspeech.data.shards.common import Record
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import naming_errors
from deepspeech.parallel import available_cores, ordered_map
from deepspeech.progress import tracked

SILENCE = 1e-4  # peak to peak: about three steps of 16-bit audio
MAX_THREADS = 8  # decoding holds the interpreter's lock for part of the time
FULL_SCALE = 32767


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
    return [decode_row(record.row, keep_seconds, ClipReader(True, record.data)) for record in records]


def decode_row(utterance: Utterance, keep_seconds: float, reader: ClipReader) -> tuple[Sound, bytes]:
    digest, length, swing, kept = hashlib.sha1(usedforsecurity=False), 0, 0.0, []
    try:
        for block in filter(len, reader.blocks(utterance)):
            digest.update(block.data)
            length, swing = length + len(block), max(swing, float(np.ptp(block)))
            if length <= keep_seconds * SAMPLE_RATE:
                kept.append(block)
    except InputError as error:
        return Sound(problem=str(error)), b""
    problem = f"{utterance.audio}: the audio is {'silent' if length else 'empty'}" if swing < SILENCE else ""
    sound = Sound(length / SAMPLE_RATE, _number(digest.digest()), problem=problem)
    if problem or sound.seconds > keep_seconds:
        return sound, b""
    samples = np.concatenate(kept)  # at full scale, so that quiet recordings keep their detail in 16 bits
    return sound, (samples * (FULL_SCALE / np.abs(samples).max())).round().astype("<i2").tobytes()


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
