"""Transcripts as tiers of utterances, words and phones, for Praat and ELAN, and as NIST's CTM."""

import mimetypes
import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from deepspeech.text.marks import Mark, mark_after
from deepspeech.transcript import Transcript, Word, split_at_pauses

LONGEST, LONGEST_PAUSE = 8.0, 0.7  # seconds of an utterance, and inside one
Span = tuple[float, float, str]


def as_textgrid(transcript: Transcript) -> str:
    from praatio import textgrid

    tiers, grid = dict(_tiers(transcript)), textgrid.Textgrid()
    end = max([transcript.duration, 0.001, *(spans[-1][1] for spans in tiers.values() if spans)])
    for name, spans in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, spans, 0, end))
    with tempfile.TemporaryDirectory() as folder:  # it writes only to a path
        grid.save(str(path := Path(folder, "out")), "long_textgrid", includeBlankSpaces=True)
        return path.read_text("utf-8")


def as_eaf(transcript: Transcript) -> str:
    from pympi import Eaf

    eaf = Eaf(author="deepspeech")
    eaf.remove_tier("default")
    if transcript.file and transcript.file != "-":
        path = Path(transcript.file).absolute()
        eaf.add_linked_file(path.as_uri(), f"./{path.name}", mimetypes.guess_type(path.name)[0] or "unknown")
    for name, spans in _tiers(transcript):
        eaf.add_tier(name)
        for start, end, text in spans:
            eaf.add_annotation(name, round(1000 * start), round(1000 * end), re.sub("[\0-\x1f]", "", text))
    with tempfile.TemporaryDirectory() as folder:
        eaf.to_file(str(path := Path(folder, "out.eaf")))
        return path.read_text("utf-8")


def as_ctm(transcript: Transcript) -> str:
    name = "_".join(Path(transcript.file or "audio").stem.split())
    rows = sorted(((x.channel or 1, word) for x in transcript.segments for word in x.words), key=lambda row: row[0])
    return "".join(
        f"{name} {channel} {x.start:.3f} {x.end - x.start:.3f} {'_'.join(x.text.split())} {x.confidence:.3f}\n"
        for channel, x in rows
    )


def _tiers(transcript: Transcript) -> Iterator[tuple[str, list[Span]]]:
    for channel in sorted({x.channel or 0 for x in transcript.segments} or {0}):
        words = [word for x in transcript.segments if (x.channel or 0) == channel for word in x.words]
        suffix, separator = f" {channel}" * bool(channel), transcript.separator
        ends = [i for i, word in enumerate(words, 1) if mark_after(word.text) >= Mark.PERIOD]
        parts = (part for a, b in pairwise([0, *ends, len(words)]) for part in split_at_pauses(words[a:b], _fits))
        utterances = [(x[0].start, x[-1].end, separator.join(word.text for word in x)) for x in parts]
        yield f"utterances{suffix}", _apart(utterances)
        yield f"words{suffix}", _apart([(word.start, word.end, word.text) for word in words])
    if transcript.phones:
        yield "phones", _apart([(phone.start, phone.end, phone.text) for phone in transcript.phones])


def _fits(words: Sequence[Word]) -> bool:
    return words[-1].end - words[0].start <= LONGEST and all(
        b.start - a.end < LONGEST_PAUSE for a, b in pairwise(words)
    )


def _apart(spans: Sequence[Span]) -> list[Span]:
    """A tier's intervals may neither overlap nor be empty."""
    result, free_from = [], 0.0
    for start, end, text in spans:
        start = max(start, free_from)
        result.append((start, free_from := max(end, round(start + 0.001, 3)), text))
    return result
