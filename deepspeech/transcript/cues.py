"""Cutting words into subtitle cues and lines, and timing the cues.

Both cuts are found by dynamic programming. A break is free after a sentence, and costs more the closer it ties its
two words. A cue also costs for being too brief to read, and for holding a pause or the end of a sentence.
"""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from deepspeech.errors import InputError
from deepspeech.text.marks import Mark, mark_after
from deepspeech.transcript import Segment, Transcript, Word

# Seconds
SHORTEST, LONGEST = 1.0, 7.0  # that a cue is shown
GAP = 0.084  # between cues: two frames of film
LEAD = 0.3  # the most that a cue comes early, to be shown for long enough
LONGEST_PAUSE, ARTICLE_PAUSE = 1.2, 4.0  # inside a cue, and there after an article
# No line ends in one of these. They are of several languages, since a wrong guess only moves a break.
ARTICLES = {"a", "an", "the", "der", "die", "das", "ein", "eine", "le", "la", "les", "un", "une", "el", "los", "las"}
ARTICLES |= {"una", "il", "het", "een"}
CONJUNCTIONS = {"and", "but", "or", "so", "because", "that", "which", "who", "when", "where", "while", "if", "although"}
PREPOSITIONS = {"of", "to", "in", "on", "at", "by", "for", "from", "with", "as", "into", "about", "than"}
LEADING = {"i", "we", "he", "she", "they", "my", "your", "his", "our", "their", "its", "very", "mister", "mr.", "mrs."}
# Costs
AFTER_COMMA, BEFORE_CONJUNCTION, BEFORE_PREPOSITION, ANYWHERE, AFTER_LEADING, AFTER_ARTICLE = 1, 2.5, 4, 6, 10, 1000
PER_CUE, PER_HELD_SENTENCE, PER_HELD_SECOND, PER_MISSING_SECOND = 1.5, 3.0, 5.0, 5.0
UNEVENNESS = 16.0  # for each line's squared distance from their mean, as a share of the line length


@dataclass(frozen=True)
class Layout:
    line_length: int = 42  # characters
    lines: int = 2
    reading_speed: float = 17.0  # characters a second

    def __post_init__(self) -> None:
        if not (10 <= self.line_length <= 200 and 1 <= self.lines <= 4 and 1 <= self.reading_speed <= 100):
            raise InputError("subtitles take a line length of 10 to 200, 1 to 4 lines, and a reading speed of 1 to 100")

    def seconds_for(self, characters: int) -> float:
        return min(max(characters / self.reading_speed, SHORTEST), LONGEST)


class Cue(NamedTuple):
    start: float
    end: float
    text: str  # its lines


def cues_of(transcript: Transcript, layout: Layout) -> list[Cue]:
    """Those of one channel never overlap."""
    by_channel, cues = sorted(transcript.segments, key=lambda segment: segment.channel or 0), []
    separator = transcript.separator
    for _, segments in groupby(by_channel, lambda segment: segment.channel):
        cues += timed(list(_Cutter(list(segments), separator, layout).cues()), layout, transcript.duration)
    return sorted(cues)


def timed(spoken: Sequence[Cue], layout: Layout, duration: float) -> list[Cue]:
    """Cues that span their words, shown for long enough to be read as far as their neighbours allow."""
    shown, free_from = [], 0.0
    for i, (start, end, text) in enumerate(spoken):
        limit = spoken[i + 1].start - GAP if i + 1 < len(spoken) else max(duration, end) if duration else math.inf
        needed = layout.seconds_for(len(text))
        end = min(max(end, start + needed), limit)
        start = max(min(start, end - needed), start - LEAD, free_from)
        shown.append(Cue(start, end := max(end, start + GAP), text))
        free_from = end + GAP
    return shown


class _Cutter:
    def __init__(self, segments: Sequence[Segment], separator: str, layout: Layout) -> None:
        self._words, self._layout = [word for segment in segments for word in segment.words], layout
        self._separator, self._label = separator, segments[0].label
        # Where each word starts, were all on one line.
        self._places = [0, *accumulate(len(word.text) + len(separator) for word in self._words)]
        self._pauses = [max(after.start - before.end, 0) for before, after in pairwise(self._words)]
        self._breaks = [0.0, *(_break_cost(*pair) for pair in pairwise(self._words)), 0.0]  # before each word

    def cues(self) -> Iterator[Cue]:
        words, count = self._words, len(self._words)
        costs, starts = [0.0, *[math.inf] * count], [0] * (count + 1)
        for start in range(count):
            for stop, cost in self._cues_from(start):
                if costs[start] + cost < costs[stop]:
                    costs[stop], starts[stop] = costs[start] + cost, start
        edges = [count]
        while edges[-1]:
            edges.append(starts[edges[-1]])
        for start, stop in pairwise(reversed(edges)):
            lines = (self._separator.join(x.text for x in words[a:b]) for a, b in pairwise(self._lines(start, stop)))
            yield Cue(words[start].start, words[stop - 1].end, self._label + "\n".join(lines))

    def _cues_from(self, start: int) -> Iterator[tuple[int, float]]:
        """Where each cue that fits would stop, and its cost."""
        words, breaks, held, reach = self._words, self._breaks, 0.0, start
        for line in range(self._layout.lines):
            reach = self._reach(reach, is_first=not line)
        for stop in range(start + 1, reach + 1):
            if stop > start + 1:
                pause, is_tied = self._pauses[stop - 2], breaks[stop - 1] >= AFTER_ARTICLE
                is_long = words[stop - 1].end - words[start].start > LONGEST
                if is_long or pause > (ARTICLE_PAUSE if is_tied else LONGEST_PAUSE):
                    return
                held += PER_HELD_SECOND * pause**2 + PER_HELD_SENTENCE * (not breaks[stop - 1])
            room = words[stop].start - GAP - words[start].start if stop < len(words) else math.inf
            missing = max(self._layout.seconds_for(self._places[stop] - self._places[start]) - room, 0)
            too_brief = 4 * max(SHORTEST - room, 0)
            yield stop, PER_CUE + breaks[stop] + held + PER_MISSING_SECOND * (missing + too_brief)

    def _reach(self, start: int, is_first: bool) -> int:
        """The furthest that a line can stop. It has a word at least, and ends in an article only if it must."""
        room = self._layout.line_length + len(self._separator) - len(self._label) * is_first
        stop = min(max(bisect(self._places, self._places[start] + room) - 1, start + 1), len(self._words))
        return next((i for i in range(stop, start, -1) if self._breaks[i] < AFTER_ARTICLE), stop)

    def _lines(self, start: int, stop: int) -> list[int]:
        """The edges of as few lines as will do, even in length and broken where the words allow."""
        count, reach = 1, self._reach(start, True)
        while reach < stop:
            count, reach = count + 1, self._reach(reach, False)
        mean, best = (self._places[stop] - self._places[start]) / count, {start: (0.0, [start])}
        for line in range(count):
            longer: dict[int, tuple[float, list[int]]] = {}
            for first, (cost, edges) in best.items():
                for last in range(first + 1, min(self._reach(first, not line), stop) + 1):
                    distance = (self._places[last] - self._places[first] - mean) / self._layout.line_length
                    option = (cost + 0.5 * self._breaks[last] + UNEVENNESS * distance**2, [*edges, last])
                    longer[last] = min(option, longer.get(last, option))
            best = longer
        return best[stop][1]


def _break_cost(before: Word, after: Word) -> float:
    if mark := mark_after(before.text):
        return AFTER_COMMA if mark == Mark.COMMA else 0
    last, first = before.text.lower().lstrip("\"“‘'(¿"), after.text.lower()
    if last in ARTICLES:
        return AFTER_ARTICLE
    if last in LEADING or last in PREPOSITIONS or last in CONJUNCTIONS:
        return AFTER_LEADING
    cost = BEFORE_CONJUNCTION if first in CONJUNCTIONS else BEFORE_PREPOSITION if first in PREPOSITIONS else ANYWHERE
    return max(cost * (1 - 2 * max(after.start - before.end - 0.1, 0)), AFTER_COMMA)  # a pause shows a clause's end
