"""The routes."""

from importlib.resources import files
from pathlib import PurePath
from typing import Any

from fastapi import FastAPI, Request, Response, WebSocket
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from deepspeech.serve.openai import RAW, Transcriptions
from deepspeech.serve.origins import Allowed, OriginGuard
from deepspeech.serve.service import STREAM, UPLOAD, Refusal, Service
from deepspeech.serve.subtitles import MAX_WORDS_MB, SHORT_BYTES, written
from deepspeech.serve.uploads import limited
from deepspeech.serve.vosk import converse

DEFAULT_NAMES = ("deepspeech", "whisper-1")  # for the first model; clients of OpenAI have the second built in
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(service: Service, allowed: Allowed | None = None, on_network: bool = False) -> FastAPI:
    allowed = allowed or Allowed()
    app = FastAPI(openapi_url=None)  # its pages would load scripts from elsewhere
    page = {file.name: file.read_bytes() for file in (files(__package__) / "page").iterdir()}
    if allowed.origins:  # or their pages could send requests, but not read the replies
        cors: dict[str, Any] = {"allow_headers": ["*"], "expose_headers": ["Retry-After", "X-Audio-Damage"]}
        app.add_middleware(CORSMiddleware, allow_origins=sorted(allowed.origins), allow_methods=["GET", "POST"], **cors)
    app.add_middleware(OriginGuard, allowed=allowed, on_network=on_network, has_key=bool(service.api_key))
    app.add_exception_handler(Refusal, _refuse)
    app.add_exception_handler(HTTPException, _refuse)
    app.router.add_route("/v1/audio/transcriptions", Transcriptions(service), ["POST"])  # type: ignore[arg-type]

    @app.websocket("/{path:path}")
    async def stream(socket: WebSocket) -> None:
        await converse(service, socket)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "model": service.model_name, "needs_key": bool(service.api_key)}

    @app.get("/metrics")
    async def metrics(request: Request) -> Response:
        service.check_key(request)
        return Response(generate_latest(service.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/v1/models")
    async def models(request: Request) -> dict[str, Any]:
        service.check_key(request)
        return {"object": "list", "data": list(map(_described, [DEFAULT_NAMES[0], *service.models]))}

    @app.get("/v1/models/{name:path}")
    async def model(name: str, request: Request) -> dict[str, Any]:
        service.check_key(request)
        if name not in (*DEFAULT_NAMES, *service.models):
            raise Refusal(404, f"the models are {', '.join(service.models)}", "model")
        return _described(name)

    @app.post("/ready")
    async def ready(request: Request) -> dict[str, Any]:
        """For the page, to which a browser shows no reason when a WebSocket or a large upload is refused.

        It is a POST so that the browser sends Origin, as it does for those.
        """
        service.check_key(request)
        is_full = service.places[STREAM].is_full
        return {"models": list(service.models), "upload_mb": service.limits.upload_mb, "streams_full": is_full}

    @app.post("/subtitles/{kind}")
    async def subtitles(kind: str, request: Request, model: str = "", duration: str = "0") -> Response:
        """For the page, which has the words already."""
        with service.admitted(UPLOAD, request) as place:
            if kind not in RAW:
                raise Refusal(404, f"the formats are {', '.join(RAW)}")
            body = await limited(service, place, request, MAX_WORDS_MB).body()
            async with service.turn(is_long=len(body) > SHORT_BYTES):
                text = await run_in_threadpool(written, body, kind, service.model(model).alphabet, duration)
        return Response(text, media_type=RAW[kind][1], headers=PAGE_HEADERS)

    @app.get("/")
    @app.get("/{name}")
    async def page_file(name: str = "index.html") -> Response:
        if name not in page:
            raise Refusal(404, "there is no such page")
        return Response(page[name], media_type=MEDIA_TYPES[PurePath(name).suffix], headers=PAGE_HEADERS)

    return app


def _described(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "user"}


def _refuse(request: Request, error: Any) -> Response:
    return (error if isinstance(error, Refusal) else Refusal(error.status_code, error.detail)).response()
