import json
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from deepspeech.cli.options import OpenRecognizer, standard_input, with_recognizer
from deepspeech.errors import InputError

if TYPE_CHECKING:
    from deepspeech.recognize import Segment

CLEAR_LINE = "\r\x1b[K"


@with_recognizer()
def stream(
    open_recognizer: OpenRecognizer,
    rate: Annotated[int | None, Option(help="The audio's sample rate. [default: a WAV header's, or 16000]")] = None,
    as_json: Annotated[bool, Option("--json", help="Print partial and final results as lines of JSON.")] = False,
) -> None:
    """Transcribe live audio from standard input: WAV, or raw 16-bit little-endian mono samples."""
    from deepspeech.audio.live import read_live
    from deepspeech.transcript import segment_fields

    if standard_input().isatty():
        raise InputError("pipe audio in, as in: arecord -q -f S16_LE -r 16000 | deepspeech stream")
    shows_partials = not as_json and sys.stderr.isatty()

    def show(finals: list["Segment"], partial: str) -> None:
        if shows_partials:
            print(end=CLEAR_LINE, file=sys.stderr, flush=True)
        lines: list[Any] = [*map(segment_fields, finals), *([{"partial": partial}] if partial else [])]
        for line in [json.dumps(x, ensure_ascii=False) for x in lines] if as_json else [x.text for x in finals]:
            print(line, flush=True)
        if shows_partials:
            print(partial[1 - shutil.get_terminal_size().columns :], end="", file=sys.stderr, flush=True)

    recognizer = open_recognizer()
    recognizer.warm_up()
    rate, chunks = read_live(standard_input(), rate)
    live, shown = recognizer.stream(rate), ""
    for chunk in _until_stopped(chunks):
        finals = live.feed(chunk)
        partial = live.partial if as_json or shows_partials else ""
        if finals or partial != shown:
            show(finals, shown := partial)
    show(live.finish(), "")


def _until_stopped(chunks: Iterator[Any]) -> Iterator[Any]:
    """Ctrl-C and SIGTERM end the audio, and interrupt only the wait for it, so that the last words still count."""
    waiting, stopped = False, False

    def stop(number: int, frame: object) -> None:
        nonlocal stopped
        stopped = True
        if waiting:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    with suppress(KeyboardInterrupt, StopIteration):
        while not stopped:
            waiting = True
            chunk = next(chunks)
            waiting = False
            yield chunk
    for number, handler in before.items():
        signal.signal(number, handler)
