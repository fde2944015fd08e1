"""What recognition returns. Times are seconds from the start of the recording."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass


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


@dataclass(frozen=True)
class Transcript:
    text: str
    segments: tuple[Segment, ...]
    duration: float

    @property
    def words(self) -> list[Word]:
        return [word for segment in self.segments for word in segment.words]

    def __str__(self) -> str:
        return self.text


def split_at_pauses(words: Sequence[Word], fits: Callable[[Sequence[Word]], bool]) -> Iterator[Sequence[Word]]:
    """Split at the longest pause, the nearer the middle the better, until each part fits or is one word."""
    pending = [words] if words else []
    while pending:
        part = pending.pop()
        if len(part) == 1 or fits(part):
            yield part
            continue
        _, cut = max((part[i].start - part[i - 1].end - 0.5 * abs(i / len(part) - 0.5), i) for i in range(1, len(part)))
        pending += [part[cut:], part[:cut]]
