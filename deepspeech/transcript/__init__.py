"""What recognition returns. Times are seconds from the start of the recording."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from deepspeech.errors import InputError
from deepspeech.text.alphabet import Alphabet

if TYPE_CHECKING:
    from pysubs2 import SSAFile


@dataclass(frozen=True)
class Word:
    text: str
    start: float
    end: float
    confidence: float  # from 0 to 1

    @staticmethod
    def rounded(text: str, start: float, end: float, confidence: float) -> "Word":
        return Word(text, round(float(start), 3), round(float(end), 3), round(confidence, 3))


@dataclass(frozen=True)
class Segment:
    text: str
    start: float
    end: float
    words: tuple[Word, ...]
    channel: int | None = None  # from 1, where channels are taken apart
    alternatives: tuple["Alternative", ...] = field(default=(), repr=False, compare=False)  # with `nbest`; best first

    @staticmethod
    def of(words: Sequence[Word], alphabet: Alphabet, channel: int | None = None) -> "Segment":
        start, end = (words[0].start, words[-1].end) if words else (0.0, 0.0)
        return Segment(alphabet.join(word.text for word in words), start, end, tuple(words), channel)

    @property
    def label(self) -> str:
        return f"[{self.channel}] " if self.channel else ""


@dataclass(frozen=True)
class Alternative:
    segment: Segment
    score: float  # the search's, as a natural logarithm


@dataclass(frozen=True)
class Passage:
    """Words of a known text that were not spoken."""

    text: str
    time: float  # where they would have come


@dataclass(frozen=True)
class Transcript:
    text: str
    segments: tuple[Segment, ...]
    duration: float
    lost: tuple[tuple[float, float], ...] = ()  # where the file is damaged: from and to
    untranscribed: tuple[tuple[float, float], ...] = ()  # in an alignment, speech that the text lacks: from and to
    unspoken: tuple[Passage, ...] = ()  # in an alignment
    model: str | None = field(default=None, compare=False)  # the name of the one that ran
    subtitles: "SSAFile | None" = field(default=None, repr=False, compare=False)  # those that were aligned, retimed
    file: str | None = field(default=None, compare=False)  # the recording's path
    phones: tuple[Word, ...] = ()  # in an alignment by a hybrid model

    @staticmethod
    def of(segments: Iterable[Segment], alphabet: Alphabet, duration: float) -> "Transcript":
        spoken = tuple(sorted((segment for segment in segments if segment.words), key=lambda segment: segment.start))
        return Transcript(alphabet.join(segment.text for segment in spoken), spoken, duration)

    @property
    def words(self) -> list[Word]:
        return [word for segment in self.segments for word in segment.words]

    @property
    def separator(self) -> str:
        """What stands between words: a space, or nothing in a language that is written without."""
        return " " if len(self.text) > sum(len(word.text) for word in self.words) else ""

    def to_json(self) -> str:
        fields: dict[str, Any] = {"file": self.file} if self.file else {}
        segments = list(map(segment_fields, self.segments))
        fields |= {"text": self.text, "segments": segments, "duration": self.duration}
        optional: dict[str, Any] = {"model": self.model, "lost": self.lost, "untranscribed": self.untranscribed}
        optional |= {"unspoken": tuple(map(vars, self.unspoken)), "phones": tuple(map(vars, self.phones))}
        return (
            json.dumps(fields | {name: value for name, value in optional.items() if value}, ensure_ascii=False) + "\n"
        )

    @staticmethod
    def from_json(text: str, name: str = "the text") -> "Transcript":
        """What `to_json` wrote. Alternatives come back with their texts and scores only."""
        try:
            fields = json.loads(text)
            lost, untranscribed = (tuple(_span(*x) for x in fields.get(key, ())) for key in ("lost", "untranscribed"))
            unspoken = tuple(Passage(str(x["text"]), float(x["time"])) for x in fields.get("unspoken", ()))
            segments, duration = tuple(map(_segment, fields["segments"])), _span(0, fields["duration"])[1]
            model, file = (fields.get(key) and str(fields[key]) for key in ("model", "file"))
            whole = Transcript(str(fields["text"]), segments, duration, lost, untranscribed, unspoken, model, file=file)
            return replace(whole, phones=tuple(map(_word, fields.get("phones", ()))))
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            raise InputError(f"{name}: not one result of --format json ({type(error).__name__}: {error})") from error

    def __str__(self) -> str:
        return self.text


def segment_fields(segment: Segment) -> dict[str, Any]:
    fields = {"text": segment.text, "start": segment.start, "end": segment.end, "words": list(map(vars, segment.words))}
    alternatives = [{"text": entry.segment.text, "score": round(entry.score, 3)} for entry in segment.alternatives]
    optional = {"channel": segment.channel, "alternatives": alternatives}
    return fields | {name: value for name, value in optional.items() if value}


def _segment(fields: dict[str, Any]) -> Segment:
    others = (Alternative(Segment(x["text"], 0, 0, ()), x["score"]) for x in fields.get("alternatives", ()))
    words = tuple(map(_word, fields["words"]))
    channel = fields.get("channel") and int(fields["channel"])
    return Segment(str(fields["text"]), *_span(fields["start"], fields["end"]), words, channel, tuple(others))


def _word(fields: dict[str, Any]) -> Word:
    return Word(str(fields["text"]), *_span(fields["start"], fields["end"]), float(fields["confidence"]))


def _span(start: Any, end: Any) -> tuple[float, float]:
    if not 0 <= start <= end < math.inf:
        raise ValueError(f"{start} to {end} is no span of time")
    return float(start), float(end)


def split_at_pauses(words: Sequence[Word], fits: Callable[[Sequence[Word]], bool]) -> Iterator[Sequence[Word]]:
    """Split at the longest pause, the nearer the middle the better, until each part fits or is one word."""
    pauses = np.array([word.start for word in words[1:]]) - [word.end for word in words[:-1]]
    pending = [(0, len(words))] if words else []
    while pending:
        start, stop = pending.pop()
        if stop - start == 1 or fits(words[start:stop]):
            yield words[start:stop]
            continue
        merits = pauses[start : stop - 1] - 0.5 * np.abs(np.arange(1, stop - start) / (stop - start) - 0.5)
        cut = stop - 1 - int(merits[::-1].argmax())
        pending += [(cut, stop), (start, cut)]
