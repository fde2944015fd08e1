"""The stage that writes English numbers in digits."""

from dataclasses import replace

from deepspeech.text.numerals import numerals
from deepspeech.transcript import Segment, Word
from deepspeech.transcript.stages import Rewrite


class Numerals:
    def begin(self) -> Rewrite:
        return lambda segment, following: with_numerals(segment)


def with_numerals(segment: Segment) -> Segment:
    """A joined word has the span of its parts, and their lowest confidence."""
    words, done = list[Word](), 0
    for text, start, stop in numerals([word.text for word in segment.words]):
        parts = segment.words[start:stop]
        words += segment.words[done:start]
        words.append(Word(text, parts[0].start, parts[-1].end, min(part.confidence for part in parts)))
        done = stop
    words += segment.words[done:]
    return replace(segment, text=" ".join(word.text for word in words), words=tuple(words))
