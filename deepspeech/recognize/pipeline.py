"""Moving recordings through the network: audio is read on the caller's thread while others compute."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from deepspeech.audio import SAMPLE_RATE, Reader
from deepspeech.audio.channels import Rivals
from deepspeech.audio.samples import GAP
from deepspeech.errors import InputError
from deepspeech.parallel import ordered_map
from deepspeech.recognize.acoustic import Acoustic, Batching, Heard
from deepspeech.recognize.segmenter import Piece, find_pieces
from deepspeech.text import BLANK

GROUP_SECONDS, GROUP_PIECES = 2400, 1024  # at most, of what a batching back end gets at once to sort by length
CLEARER = 1.05  # the ratio of evidence by which a channel must beat the mix

Result = TypeVar("Result")
Output = tuple[np.ndarray, np.ndarray]


class Recording(NamedTuple):
    tracks: Iterable[Iterable[np.ndarray]]  # blocks of the mix, or of each channel
    centre: np.ndarray | None = None  # the speaker's mean spectrum
    reader: Reader | None = None
    apart: bool = False

    @staticmethod
    def of(reader: Reader, apart: bool = False) -> "Recording":
        return Recording(reader.tracks(apart), None, reader, apart)


class Step(NamedTuple, Generic[Result]):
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
        return (self.track + min(self.position / reader.stated_seconds, 1)) / tracks


class _Job(NamedTuple):
    recording: Recording
    track: int
    piece: Piece
    is_last: bool = False
    output: Output | None = None
    rivals: tuple[np.ndarray, ...] = ()  # the same piece from single channels


def run_pipeline(
    acoustic: Acoustic, recordings: Iterable[Recording], finish: Callable[[Heard], Result], threads: int
) -> Iterator[Step[Result] | InputError]:
    """A step for each piece, in order. A recording ends with a last step, or with why it cannot be read."""

    def work(job: _Job | InputError) -> Step[Result] | InputError:
        if isinstance(job, InputError):
            return job
        recording, track, piece, is_last, output, rivals = job
        result = None
        if len(piece.samples):
            output = output or acoustic(piece.samples, recording.centre)
            if rivals:
                others = [acoustic(samples, recording.centre) for samples in rivals]
                output = _clearest(output, others, acoustic.settings.labels.index(BLANK))
            result = finish(Heard.of(piece, output, track + 1 if recording.apart else None))
        return Step(recording, track, (piece.start + len(piece.samples)) / SAMPLE_RATE, result, is_last)

    jobs = _jobs(recordings)
    if not isinstance(acoustic, Batching):
        return ordered_map(work, jobs, threads if acoustic.one_core else 1)
    # With two groups in hand, the device runs one while the search finishes the other.
    groups = ordered_map(lambda group: _run_group(acoustic, group), _groups(jobs), 2, ahead=1)
    return ordered_map(work, chain.from_iterable(groups), threads)


def _jobs(recordings: Iterable[Recording]) -> Iterator[_Job | InputError]:
    for recording in recordings:
        end = _Job(recording, 0, Piece(0, np.zeros(0, np.float32)), is_last=True)
        rivals = Rivals()
        if recording.reader:
            recording.reader.rivals = rivals
        try:
            for track, blocks in enumerate(recording.tracks):
                for piece in _pieces_between_gaps(blocks):
                    yield _Job(recording, track, piece, rivals=tuple(rivals.versions(piece.start, piece.samples)))
                    end = end._replace(piece=end.piece._replace(start=piece.start + len(piece.samples)))
            yield end
        except InputError as error:
            yield error


def _pieces_between_gaps(blocks: Iterable[np.ndarray]) -> Iterator[Piece]:
    """A long gap in a file costs nothing: it only moves what follows."""
    position = 0  # samples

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
        for piece in find_pieces(counted(run)):
            yield piece._replace(start=start + piece.start, keep=(start + piece.keep[0], start + piece.keep[1]))


def _clearest(mix: Output, channels: list[Output], blank: int) -> Output:
    """The output with the most evidence of speech: each non-blank frame counts by how sure it is."""

    def evidence(output: Output) -> float:
        log_probs = output[0]
        best = np.exp(log_probs.max(1)[log_probs.argmax(1) != blank])
        return float((best**4).sum())

    rival = max(channels, key=evidence)
    return rival if evidence(rival) > CLEARER * evidence(mix) else mix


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
    outputs = acoustic.many([(job.piece.samples, job.recording.centre) for job in loud.values()])
    for (i, job), output in zip(loud.items(), outputs, strict=True):
        group[i] = job._replace(output=output)
    return group
