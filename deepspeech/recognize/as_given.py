"""Putting a known text's own spelling, and its own cues, on the aligned words of its normalized form."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from deepspeech.data.subtitles import Script
from deepspeech.text.alphabet import CHARACTER, Alphabet
from deepspeech.transcript import Word
from deepspeech.transcript.cues import Cue, Layout, timed

if TYPE_CHECKING:
    from pysubs2 import SSAFile

LEAST_ROOM = 200  # milliseconds
OPENING = '"“„«‹‘([¿¡「『（$€£#'  # standing alone, these belong to the next word


class Token(NamedTuple):
    """A word as it is given, with any punctuation that stands beside it."""

    text: str
    spoken: list[str]  # its normalized words: one or more
    line: int = 0


def tokens_of(script: Script, alphabet: Alphabet, normalize: Callable[[str], str]) -> list[Token]:
    """Every character of a plain text is in one. What is not spoken joins a word beside it."""
    tokens, ahead = list[Token](), ""
    for number, (line, said) in enumerate(zip(script.given or script.lines, script.lines, strict=True)):
        if own := list(_line_tokens(line, alphabet.split(normalize(said)), alphabet, normalize)):
            own[0], ahead = own[0]._replace(text=ahead + own[0].text), ""
            tokens += (token._replace(line=number) for token in own)
        elif line.strip():
            ahead += " ".join(line.split()) + " "
    if tokens and ahead:
        tokens[-1] = tokens[-1]._replace(text=f"{tokens[-1].text} {ahead.strip()}")
    return tokens


def _line_tokens(line: str, spoken: list[str], alphabet: Alphabet, normalize: Callable[[str], str]) -> Iterator[Token]:
    """Context decides how a number is said, so each part's own words are matched to those of the whole line."""
    if alphabet.has_words:
        parts = [f"{part} " for part in line.split()]
    else:
        parts = [found[0] + " " * line[found.end() : found.end() + 1].isspace() for found in CHARACTER.finditer(line)]
    alone = [(word, i) for i, part in enumerate(parts) for word in alphabet.split(normalize(part))]
    owned: list[list[str]] = [[] for _ in parts]
    matches = list(Levenshtein.opcodes([word for word, _ in alone], spoken)) if alone else []
    changed = {match.src_start for match in matches if match.tag == "replace"}
    for match in matches:
        beside = match.src_start if match.src_start in changed else max(match.src_start - 1, 0)
        for i, word in enumerate(spoken[match.dest_start : match.dest_end]):
            place = beside if match.tag == "insert" else match.src_start + i
            owned[alone[place][1]].append(word)
    tokens, ahead, quotes = list[Token](), "", 0
    for part, words in zip(parts, owned, strict=True):
        opens = part[0] in OPENING and not (part[0] == '"' and quotes % 2)
        quotes += part.count('"')
        if words:
            tokens.append(Token(ahead + part, words))
            ahead = ""
        elif ahead or opens or not tokens:
            ahead += part
        else:
            tokens[-1] = tokens[-1]._replace(text=tokens[-1].text + part)
    for token in tokens:
        text = token.text + ahead * (token is tokens[-1])
        yield token._replace(text=text.strip() if alphabet.has_words else text)


def retimed(script: Script, tokens: Sequence[Token], words: Sequence[Word | None], duration: float) -> "SSAFile | None":
    """The script's subtitles at the times of their words. A cue with no spoken word moves as its neighbours do."""
    if script.subtitles is None:
        return None
    subtitles, spans = deepcopy(script.subtitles), {}
    heard = ((script.cues[token.line], word) for token, word in zip(tokens, words, strict=True) if word)
    for number, pairs in groupby(heard, lambda pair: pair[0]):
        spoken = [word for _, word in pairs]
        spans[number] = Cue(spoken[0].start, spoken[-1].end, subtitles[number].plaintext)
    shown = dict(zip(spans, timed(list(spans.values()), Layout(), duration), strict=True))
    before = np.array([subtitles[number].start for number in shown] or [0])
    moves = np.array([1000 * cue.start for cue in shown.values()] or [0]) - before
    shifts = np.interp([event.start for event in subtitles], before, moves).round().astype(int).tolist()
    numbers, old = list(shown), [(event.start, event.end) for event in subtitles]
    for number, cue in shown.items():
        subtitles[number].start, subtitles[number].end = round(1000 * cue.start), round(1000 * cue.end)
    for number in sorted(set(range(len(subtitles))) - shown.keys()):
        (event := subtitles[number]).shift(ms=max(shifts[number], -event.start))
        at = bisect(numbers, number)  # it keeps clear of neighbours that it was clear of, if there is room
        first = max([0, *(subtitles[i].end for i in numbers[at - 1 : at] if old[i][1] <= old[number][0])])
        last = min(
            [event.end + first, *(subtitles[i].start for i in numbers[at : at + 1] if old[i][0] >= old[number][1])]
        )
        if last - first >= LEAST_ROOM:
            length = min(event.end - event.start, last - first)
            event.start = min(max(event.start, first), last - length)
            event.end = event.start + length
    return subtitles
