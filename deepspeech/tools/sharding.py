"""Writing a data set as shards."""

import io
import logging
from collections.abc import Iterator, Sequence
from itertools import chain, count, groupby
from pathlib import Path

import av
import numpy as np

from deepspeech.audio import SAMPLE_RATE
from deepspeech.data.clips import ClipReader, reading_order
from deepspeech.data.shards.common import Item, module_for
from deepspeech.data.sounds import MAX_THREADS, at_full_scale
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import naming_errors, replacing
from deepspeech.parallel import available_cores, ordered_map
from deepspeech.progress import tracked

COPIED = (".flac", ".mp3", ".ogg", ".opus", ".m4a")  # a whole file of these kinds goes in as it is
log = logging.getLogger(__name__)


def write_shards(rows: Sequence[Utterance], folder: Path, kind: str, size: float, seed: int) -> tuple[int, int]:
    """Shards of about `size` bytes, with the recordings in random order. Returns how many, and the rows in them."""
    recordings = [list(run) for _, run in groupby(reading_order(rows), lambda i: rows[i].audio)]
    shuffled = (recordings[i] for i in np.random.default_rng(seed).permutation(len(recordings)))
    made = ordered_map(lambda run: list(_items(rows, run)), shuffled, min(available_cores(), MAX_THREADS))
    items, written = chain.from_iterable(tracked(made, len(recordings), "Writing")), count()

    def filling(first: Item) -> Iterator[Item]:
        room = size
        for item in chain([first], items):
            next(written)
            yield item
            if (room := room - len(item.data)) <= 0:
                return

    shards = 0
    for shards, first in enumerate(items, 1):
        with replacing(folder / f"shard-{shards - 1:06}.{kind}") as file:
            module_for(kind).write(file, filling(first))
    return shards, next(written)


def _items(rows: Sequence[Utterance], numbers: Sequence[int]) -> Iterator[Item]:
    reader = ClipReader(strict=True)
    for number in numbers:
        row = rows[number]
        suffix = Path(row.audio).suffix.lower()
        try:
            if not len(samples := reader.read(row)):
                raise InputError(f"{row.audio}: the audio is empty")
            if row.offset is None and not row.channel and suffix in COPIED:
                with naming_errors(row.audio):
                    data = Path(row.audio).read_bytes()
            else:
                suffix, data = ".flac", _as_flac(samples)
        except InputError as error:
            log.error("%s: %s", row.place, error)
            continue
        texts = {"text": row.text, "speaker": row.speaker, "model_labelled": row.labelled_by}
        fields = {name: text.encode(errors="replace").decode() or None for name, text in texts.items()}
        yield Item(f"{number:09}{suffix}", data, fields | {"duration": round(len(samples) / SAMPLE_RATE, 3)})


def _as_flac(samples: np.ndarray) -> bytes:
    frame, file = av.AudioFrame.from_ndarray(at_full_scale(samples)[None], "s16", "mono"), io.BytesIO()
    frame.sample_rate = SAMPLE_RATE
    with av.open(file, "w", "flac") as container:
        stream = container.add_stream("flac", SAMPLE_RATE, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()
