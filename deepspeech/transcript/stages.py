"""Stages rewrite the words of segments after the search."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Protocol

from deepspeech.transcript import Segment

Rewrite = Callable[[Segment], Segment]


class Stage(Protocol):
    def begin(self) -> Rewrite:
        """A function for the segments of one recording or stream, in order. It can remember the earlier ones."""


def begin_all(stages: Sequence[Stage]) -> Rewrite:
    rewrites = [stage.begin() for stage in stages]
    return lambda segment: reduce(lambda result, rewrite: rewrite(result), rewrites, segment)
