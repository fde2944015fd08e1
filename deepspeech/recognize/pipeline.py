"""Moving recordings through the network: audio is read on the caller's thread while others compute."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from deepspeech.acoustic import Acoustic, Batching
from deepspeech.audio import SAMPLE_RATE, Reader
from deepspeech.audio.channels import Rivals
from deepspeech.audio.samples import GAP
from deepspeech.errors import InputError
from deepspeech.parallel import ordered_map
from deepspeech.recognize.emissions import Emissions
from deepspeech.recognize.segmenter import Piece, find_pieces, longest_piece

GROUP_SECONDS, GROUP_PIECES = 2400, 1024  # at most, of what a batching back end gets at once to sort by length
CLEARER = 1.05  # the ratio of evidence by which a channel must beat the mix


class Recording(NamedTuple):
    tracks: Iterable[Iterable[np.ndarray]]  # blocks of the mix, or of each channel
    reader: Reader | None = None
    apart: bool = False
    start: float = 0.0  # seconds
    end: float = math.inf

    @staticmethod
    def of(reader: Reader, apart: bool = False, start: float | None = None, end: float | None = None) -> "Recording":
        """Only the part from `start` to `end` is recognized, with the recording's own times."""
        start, end = start or 0.0, math.inf if end is None else end
        if not 0 <= start < end:
            raise InputError(f"the start must be 0 or more and before the end, not {start:g} to {end:g} s")
        return Recording(reader.tracks(apart), reader, apart, start, end)


class Step[Result](NamedTuple):
    recording: Recording
    track: int
    position: float  # seconds; in the last step, the duration
    result: Result | None  # None where the audio is silent
    is_last: bool

    @property
    def share(self) -> float:
        reader = self.recording.reader
        if not reader or not reader.stated_seconds:
            return 0.0
        tracks = reader.channels if self.recording.apart else 1
        start, end = self.recording.start, min(self.recording.end, reader.stated_seconds)
        return (self.track + min(max(self.position - start, 0) / max(end - start, 1e-3), 1)) / tracks


class _Job(NamedTuple):
    recording: Recording
    track: int
    piece: Piece
    is_last: bool = False
    log_probs: np.ndarray | None = None
    rivals: tuple[np.ndarray, ...] = ()  # the same piece from single channels


def run_pipeline[Result](
    acoustic: Acoustic, recordings: Iterable[Recording], finish: Callable[[Emissions], Result], threads: int
) -> Iterator[Step[Result] | InputError]:
    """A step for each piece, in order. A recording ends with a last step, or with why it cannot be read."""

    def work(job: _Job | InputError) -> Step[Result] | InputError:
        if isinstance(job, InputError):
            return job
        recording, track, piece, is_last, log_probs, rivals = job
        result = None
        if len(piece.samples):
            log_probs = acoustic(piece.samples) if log_probs is None else log_probs
            if rivals:
                outputs = [log_probs, *map(acoustic, rivals)]
                clearest = _clearest(outputs, acoustic.settings.alphabet.blank)
                piece, log_probs = piece._replace(samples=(piece.samples, *rivals)[clearest]), outputs[clearest]
            result = finish(Emissions.of(piece, log_probs, track + 1 if recording.apart else None))
        return Step(recording, track, (piece.start + len(piece.samples)) / SAMPLE_RATE, result, is_last)

    jobs = _jobs(recordings, longest_piece(acoustic.settings))
    if not isinstance(acoustic, Batching):
        return ordered_map(work, jobs, threads if acoustic.one_core else 1)
    # With two groups in hand, the device runs one while the search finishes the other.
    groups = ordered_map(lambda group: _run_group(acoustic, group), _groups(jobs), 2, ahead=1)
    return ordered_map(work, chain.from_iterable(groups), threads)


def _jobs(recordings: Iterable[Recording], longest: float) -> Iterator[_Job | InputError]:
    for recording in recordings:
        end = _Job(recording, 0, Piece(0, np.zeros(0, np.float32)), is_last=True)
        rivals = Rivals()
        if recording.reader:
            recording.reader.rivals = rivals
        try:
            for track, blocks in enumerate(recording.tracks):
                for piece in _pieces_between_gaps(_within(recording, blocks, rivals), longest, recording.start):
                    yield _Job(recording, track, piece, rivals=tuple(rivals.versions(piece.start, piece.samples)))
                    end = end._replace(piece=end.piece._replace(start=piece.start + len(piece.samples)))
            yield end
        except InputError as error:
            yield error


def _within(recording: Recording, blocks: Iterable[np.ndarray], rivals: Rivals) -> Iterator[np.ndarray]:
    start, end, position = round(recording.start * SAMPLE_RATE), recording.end * SAMPLE_RATE, 0
    for block in blocks:
        first, stop = max(start - position, 0), int(min(max(end - position, 0), len(block)))
        position += len(block)
        if first < stop:
            yield block if stop - first == len(block) else block[first:stop]
        elif position <= start:
            rivals.versions(position, block[:0])  # which forgets what was skipped
        if position >= end and not recording.apart:  # channels come apart only once the first has been read
            return
    if start >= position and start:
        name = recording.reader.name if recording.reader else "the audio"
        raise InputError(f"{name}: it ends at {position / SAMPLE_RATE:.1f} s, before the start that was asked for")


def _pieces_between_gaps(blocks: Iterable[np.ndarray], longest: float, seconds: float) -> Iterator[Piece]:
    """The blocks begin at `seconds`. A long gap in a file costs nothing: it only moves what follows."""
    position = round(seconds * SAMPLE_RATE)

    def counted(run: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        nonlocal position
        for block in run:
            position += len(block)
            yield block

    for is_gap, run in groupby(blocks, lambda block: block is GAP):
        start = position
        if is_gap:
            position += sum(map(len, run))
            yield Piece(position, GAP[:0])
            continue
        for piece in find_pieces(counted(run), longest):
            yield piece._replace(start=start + piece.start, keep=(start + piece.keep[0], start + piece.keep[1]))


def _clearest(outputs: list[np.ndarray], blank: int) -> int:
    """Of the mix's output and then each channel's, which has the most evidence of speech.

    Each non-blank frame counts by how sure it is.
    """

    def evidence(log_probs: np.ndarray) -> float:
        best = np.exp(log_probs.max(1)[log_probs.argmax(1) != blank])
        return float((best**4).sum())

    return int(np.argmax([CLEARER * evidence(outputs[0]), *map(evidence, outputs[1:])]))


def _groups(jobs: Iterable[_Job | InputError]) -> Iterator[list[_Job | InputError]]:
    group, samples = [], 0
    for job in jobs:
        group.append(job)
        samples += 0 if isinstance(job, InputError) else len(job.piece.samples)
        if samples >= GROUP_SECONDS * SAMPLE_RATE or len(group) == GROUP_PIECES:
            yield group
            group, samples = [], 0
    yield group


def _run_group(acoustic: Batching, group: list[_Job | InputError]) -> list[_Job | InputError]:
    loud = {i: job for i, job in enumerate(group) if isinstance(job, _Job) and len(job.piece.samples)}
    outputs = acoustic.many([job.piece.samples for job in loud.values()])
    for (i, job), output in zip(loud.items(), outputs, strict=True):
        group[i] = job._replace(log_probs=output)
    return group
