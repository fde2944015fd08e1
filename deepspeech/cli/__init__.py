"""The `deepspeech` command. Each command imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import io
import logging
import sys
from concurrent.futures import BrokenExecutor
from contextlib import suppress

import typer

from deepspeech.cli import (
    align,
    convert,
    data,
    evaluate,
    export,
    lm,
    models,
    punctuate,
    serve,
    stream,
    train,
    transcribe,
    tune,
)
from deepspeech.cli.options import group
from deepspeech.errors import InputError

HYDRA_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}

app = group("Speech recognition that you can train on your own recordings.")
app.command()(transcribe.transcribe)
app.command()(stream.stream)
app.command()(serve.serve)
app.command()(evaluate.evaluate)
app.command(context_settings=HYDRA_ARGUMENTS)(train.train)
app.command(context_settings=HYDRA_ARGUMENTS)(train.augment)
app.command()(align.align)
app.command()(convert.convert)
app.command()(tune.tune)
app.command()(export.export)
app.add_typer(punctuate.app, name="punctuate")
app.add_typer(models.app, name="models")
app.add_typer(lm.app, name="lm")
app.add_typer(data.app, name="data")


@app.callback(invoke_without_command=True)
def _root(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        from importlib.metadata import version as installed

        print(installed("deepspeech-ctc"))
        raise typer.Exit


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        # Looked up each time: a progress bar swaps the stream so that lines appear above it.
        with suppress(OSError):  # a full disk under the messages must not cost the work
            print(prefix + " ".join(record.getMessage().splitlines()), file=sys.stderr, flush=True)


def _skip_last_collection() -> None:
    if "torch" not in sys.modules:  # Triton would report frozen objects as leaks
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    # Importing numba makes a few hundred thousand objects that live to the end. Searching them for
    # cycles, as they come and again at exit, would take a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(_skip_last_collection)
    log = logging.getLogger("deepspeech")
    log.handlers, log.propagate = [_ToStandardError()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    try:
        app(arguments, prog_name="deepspeech")
    except (InputError, OSError) as error:
        log.error("%s", error)
        sys.exit(1)
    except BrokenExecutor:
        log.error("a worker process died, perhaps for lack of memory")
        sys.exit(1)
