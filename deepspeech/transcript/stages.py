"""Stages rewrite the words of segments after the search."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Protocol

from deepspeech.transcript import Segment

# Takes a segment and the one that follows, as the search gave it. At the end of the speech, None follows.
# In live audio, an empty segment follows, which starts where the audio so far ends.
Rewrite = Callable[[Segment, Segment | None], Segment]


class Stage(Protocol):
    def begin(self) -> Rewrite:
        """A function for the segments of one channel or stream, in order. It can remember the earlier ones."""


def begin_all(stages: Sequence[Stage]) -> Rewrite:
    rewrites = [stage.begin() for stage in stages]
    return lambda segment, following: reduce(lambda result, rewrite: rewrite(result, following), rewrites, segment)


class Staging:
    """Takes one recording's segments through the stages. Each waits for the next, if there are stages to show it to."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._stages, self._rewrite = stages, begin_all(stages)
        self._held: Segment | None = None

    def push(self, segment: Segment | None) -> Segment | None:
        """The segment that is now ready, if any. Push None at the end."""
        if not self._stages:
            return segment
        held, self._held, rewrite = self._held, segment, self._rewrite
        if held and segment and held.channel != segment.channel:
            segment, self._rewrite = None, begin_all(self._stages)
        ready = held and rewrite(held, segment)
        return ready if ready and ready.words else None
