"""Recordings from files and from a data set's rows. A cluster's workers call these too."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from deepspeech.audio import Reader, Source
from deepspeech.data.clips import ClipReader
from deepspeech.data.shards.members import reader_for
from deepspeech.data.utterance import Utterance
from deepspeech.recognize.pipeline import Recording

Distortion = Callable[[np.ndarray, int], np.ndarray]  # (samples, the utterance's index) -> samples


def from_files(
    sources: Iterable[Source],
    sample_rate: int | None = None,
    split_channels: bool = False,
    track: int | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Iterator[Recording]:
    return (Recording.of(Reader(source, sample_rate, track=track), split_channels, start, end) for source in sources)


def from_rows(rows: Iterable[tuple[int, Utterance]], distort: Distortion | None = None) -> Iterator[Recording]:
    """The rows come with their indices, in `reading_order`."""
    reader = ClipReader()

    def blocks(i: int, row: Utterance) -> Iterator[np.ndarray]:
        if distort:
            yield distort(reader.read(row), i)
        else:
            yield from reader.blocks(row)

    for i, row in rows:
        if distort or row.problem or row.offset is not None:
            yield Recording([blocks(i, row)])
        else:
            yield Recording.of(reader_for(row.audio, channel=row.channel))  # as `transcribe` reads it
