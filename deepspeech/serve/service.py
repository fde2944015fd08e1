"""What the endpoints share: the recognizer, the limits, the API key and the counters."""

import asyncio
import hmac
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from deepspeech.errors import InputError
from deepspeech.recognize import Recognizer
from deepspeech.serve.places import Place, Places

MAX_LISTED_LETTERS = 50_000
UPLOAD, STREAM = "upload", "stream"


@dataclass(frozen=True)
class Limits:
    upload_mb: float
    hours: float  # of one upload, decoded
    uploads: int  # arriving, waiting or being transcribed
    streams: int
    idle_seconds: float = 300.0  # without a byte from a client


class Refusal(Exception):
    def __init__(self, status: int, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.param = status, param

    @property
    def body(self) -> dict[str, object]:
        kind = {401: "authentication", 429: "rate_limit"}.get(self.status, "invalid_request")
        return {"error": {"message": str(self), "type": f"{kind}_error", "param": self.param, "code": None}}

    def response(self) -> JSONResponse:
        headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(self.status)
        return JSONResponse(self.body, self.status, headers)


class Service:
    def __init__(
        self,
        recognizer: Recognizer,
        limits: Limits,
        api_key: str | None = None,
        others: Sequence[Recognizer] = (),
        sample_rate: float = 8000,
    ) -> None:
        """A client can ask for one of the `others` by name. `sample_rate` is that of a stream that states none."""
        self.recognizer, self.limits, self.api_key, self.sample_rate = recognizer, limits, api_key, sample_rate
        self.model_name, self.models = name_of(recognizer), {name_of(x): x for x in (recognizer, *others)}
        if len(self.models) <= len(others):
            raise InputError(f"two of the models would have one name among {', '.join(self.models)}")
        self._turns = asyncio.Semaphore(2 * recognizer.threads)
        self._long_turns = asyncio.Semaphore(recognizer.threads)
        self.stream_turns = asyncio.Semaphore(recognizer.threads)
        self.closing = asyncio.Event()
        self.places = {
            UPLOAD: Places(limits.uploads, limits.idle_seconds),
            STREAM: Places(limits.streams, limits.idle_seconds),
        }
        self.transcribing = 0

        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._results = Counter("deepspeech_requests", "By how they ended", ["kind", "status"], registry=registry)
        self.audio = Counter("deepspeech_audio_seconds", "Audio recognized", ["kind"], registry=registry)
        buckets = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300]
        self.seconds = Histogram("deepspeech_upload_seconds", "Time to answer", buckets=buckets, registry=registry)
        gauge = Gauge("deepspeech_open", "Accepted and not finished", ["kind"], registry=registry)
        for kind, places in self.places.items():
            gauge.labels(kind).set_function(partial(len, places.taken))

    def check_key(self, connection: HTTPConnection) -> None:
        given = connection.headers.get("authorization", "").partition(" ")[2]
        if connection.scope["type"] == "websocket":  # a browser cannot give it a header
            given = given or connection.query_params.get("api_key", "")
        if self.api_key and not hmac.compare_digest(given.encode(), self.api_key.encode()):
            raise Refusal(401, "the API key is missing or wrong")

    @contextmanager
    def admitted(self, kind: str, connection: HTTPConnection) -> Iterator[Place]:
        """Check the key, give a claim to a place for this kind of work, and count how the work ends."""
        status = 500
        try:
            self.check_key(connection)
            with self.places[kind].claim() as place:
                yield place
            status = 200
        except InputError as error:
            status = 400
            raise Refusal(status, str(error)) from error
        except Refusal as refusal:
            status = refusal.status
            raise
        finally:
            self._results.labels(kind, status).inc()

    def full(self, kind: str) -> Refusal:
        limit = self.places[kind].limit
        return Refusal(429, f"the server has {limit} {kind}s in hand, which is its limit; try again soon")

    @asynccontextmanager
    async def turn(self, is_long: bool) -> AsyncIterator[None]:
        """A worker for one step of an upload. Long uploads take turns on half of them, so short ones need not wait."""
        async with self._long_turns if is_long else nullcontext(), self._turns:
            yield

    def model(self, name: str) -> Recognizer:
        """The one of that name, or else the first."""
        return self.models.get(name, self.recognizer)

    def recognizer_for(self, hotwords: Sequence[str], nbest: int = 1, model: str = "") -> Recognizer:
        """A hot word that the model cannot spell is transliterated, or else left out."""
        if sum(map(len, hotwords)) > MAX_LISTED_LETTERS:
            raise Refusal(413, f"the hot words have over {MAX_LISTED_LETTERS:,} letters")
        recognizer = self.model(model)
        spellable = list(filter(None, map(recognizer.spellable, hotwords)))
        return recognizer.with_options(spellable, max(nbest, recognizer.decoder.nbest))


def name_of(recognizer: Recognizer) -> str:
    return re.sub(r"[^+]*[/\\](?=[^/\\+]+[/\\])", "", recognizer.name)  # no more of a path than its end
