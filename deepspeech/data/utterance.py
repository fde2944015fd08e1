"""One row of a data set."""

from typing import NamedTuple


class Utterance(NamedTuple):
    audio: str  # a path
    text: str  # as written
    source: str  # the file that lists it
    line: int = 0
    speaker: str = ""
    offset: float | None = None  # seconds; None for the whole recording
    duration: float | None = None  # seconds; it limits the audio only where there is an offset
    problem: str = ""  # why the row is unusable, as far as its reader can tell
    labelled_by: str = ""  # the model that wrote the text, if one did
    channel: int | None = None  # from 1; None for the mix
    stated_seconds: float | None = None  # a whole MP3's length by its manifest, since its header need not give one

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source
