import os
from typing import Annotated

from typer import Option

from deepspeech.cli.options import OpenRecognizer, with_recognizer
from deepspeech.errors import InputError, require_extra

KEY = "DEEPSPEECH_API_KEY"  # not an option, since other users can read a command line


@with_recognizer(hotwords_later=True)
def serve(
    open_recognizer: OpenRecognizer,
    host: Annotated[
        str, Option(envvar="DEEPSPEECH_HOST", help="The address to listen on; 0.0.0.0 for all.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, envvar="DEEPSPEECH_PORT", help="0 picks a free one.")] = 2700,
    allow_origin: Annotated[
        list[str] | None,
        Option(envvar="DEEPSPEECH_ALLOW_ORIGIN", help="A site whose pages may use the server, or *. Repeatable."),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        Option(envvar="DEEPSPEECH_ALLOW_HOST", help="A domain name that the server goes by, or *. Repeatable."),
    ] = None,
    max_upload_mb: Annotated[float, Option(min=0.001, help="The largest upload.")] = 4000,
    max_hours: Annotated[float, Option(min=1e-4, help="The longest upload, decoded.")] = 12,
    max_queue: Annotated[int, Option(min=1, help="Uploads arriving, waiting or being transcribed.")] = 64,
    max_streams: Annotated[int, Option(min=1, help="Live streams at once.")] = 64,
    sample_rate: Annotated[
        float, Option(min=1000, max=768_000, envvar="VOSK_SAMPLE_RATE", help="Of a stream that sends no config.")
    ] = 8000,
) -> None:
    """Serve OpenAI's transcription API, Vosk's WebSocket and a web page. DEEPSPEECH_API_KEY sets a key."""
    require_extra("serve", "the server", "fastapi", "uvicorn", "python_multipart", "websockets", "prometheus_client")
    from deepspeech.serve import Allowed, Limits, Service, run

    if (key := os.environ.get(KEY)) is not None and not (key and key.isascii() and key == key.strip()):
        raise InputError(f"{KEY} must be ASCII, not empty, and with no space at its ends; unset it to ask for no key")
    allowed = Allowed(allow_origin or (), allow_host or ())
    limits = Limits(max_upload_mb, max_hours, max_queue, max_streams)
    default, *others = (model() for model in open_recognizer.each())
    run(Service(default, limits, key, others, sample_rate), host, port, allowed)
