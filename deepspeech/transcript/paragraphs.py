"""Plain text, with a new paragraph where a sentence ends in a long pause."""

from deepspeech.text.marks import Mark, mark_after
from deepspeech.transcript import Segment, Word

PAUSE = 2.0  # seconds
LONG_PARAGRAPH, SHORTER_PAUSE = 600, 0.7  # past this many characters, this many seconds are enough


class Paragraphs:
    """One recording's text, a segment at a time. `separator` stands between words."""

    def __init__(self, separator: str, paragraph_break: str = "\n\n") -> None:
        self._separator, self._break, self._length = separator, paragraph_break, 0
        self._last: Word | None = None

    def add(self, segment: Segment) -> str:
        """What the text grows by."""
        parts = []
        for word in segment.words:
            if self._last:
                is_long = word.start - self._last.end >= (SHORTER_PAUSE if self._length > LONG_PARAGRAPH else PAUSE)
                breaks = is_long and mark_after(self._last.text) >= Mark.PERIOD
                parts.append(self._break if breaks else self._separator)
                self._length *= not breaks
            parts.append(word.text)
            self._last, self._length = word, self._length + len(word.text) + 1
        return "".join(parts)
