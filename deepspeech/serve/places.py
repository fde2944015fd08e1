"""The limited places for uploads and streams, which a stalled client cannot keep from one that has audio to send."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from starlette.types import Message

# A client's slack is how long it may keep the server waiting before a newcomer can have its place.
FIRST_SLACK, MAX_SLACK = 2.0, 30.0  # seconds
SLOWEST_RATE = 2000  # bytes a second; this many bytes earn a second of slack


class Place:
    """One client's claim to a place. It counts toward the limit only once it is taken."""

    def __init__(self, places: "Places") -> None:
        self._places, self._slack = places, FIRST_SLACK
        self._timeout: asyncio.Timeout | None = None
        self._evicted = False
        self.due = math.inf  # when the slack runs out; never, while the server is not waiting for the client

    def take(self) -> bool:
        """Whether there is a place. In a full server, the client that is furthest behind gives up its own."""
        taken = self._places.taken
        if self not in taken and self._places.is_full:
            slowest = min(taken, key=lambda place: place.due)
            if slowest.due > time.monotonic():
                return False
            slowest.evict()
        taken.add(self)
        return True

    def evict(self) -> None:
        self._evicted = True
        self._places.taken.discard(self)
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    async def receive(self, receive: Callable[[], Awaitable[Message]]) -> Message | None:
        """The client's next message, or None if it was silent for too long or has lost its place."""
        self.due = time.monotonic() + self._slack
        try:
            async with asyncio.timeout(self._places.idle_seconds) as self._timeout:
                message = await receive()
            earned = len(message.get("body") or message.get("bytes") or b"") / SLOWEST_RATE
            self._slack = min(max(self.due - time.monotonic(), 0) + earned, MAX_SLACK)
            return None if self._evicted else message
        except TimeoutError:
            return None
        finally:
            self._timeout, self.due = None, math.inf


class Places:
    def __init__(self, limit: int, idle_seconds: float) -> None:
        self.limit, self.idle_seconds = limit, idle_seconds
        self.taken: set[Place] = set()
        self._claims: set[Place] = set()

    @property
    def is_full(self) -> bool:
        return len(self.taken) >= self.limit

    @contextmanager
    def claim(self) -> Iterator[Place]:
        self._claims.add(place := Place(self))
        try:
            yield place
        finally:
            self._claims.remove(place)
            self.taken.discard(place)

    def drop_untaken(self) -> None:
        for place in self._claims - self.taken:
            place.evict()
