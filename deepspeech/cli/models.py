"""`deepspeech models`: the named models, and their encoders in the user's cache."""

import shutil
from typing import Annotated

import typer
from typer import Argument

from deepspeech.cli.options import group
from deepspeech.errors import InputError
from deepspeech.files import naming_errors

app = group("List the named models, fetch one ahead of time, or remove one.")
app.info.no_args_is_help = False
Names = Annotated[list[str], Argument(help="Named models, or model folders.", metavar="MODEL...")]


@app.callback(invoke_without_command=True)
def _list(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    from deepspeech.folder import named_folder
    from deepspeech.folder.names import NAMED

    rows = [["Model", "Download", "WER, audiobooks", "WER, Common Voice", "Speed, one core", "On this machine", ""]]
    for name, named in NAMED.items():
        folder = named_folder(name)
        size = f"{folder.encoder.megabytes} MB" if folder.encoder else "none"
        errors = [f"{wer:.1f}%" for wer in named.wer] if named.wer else ["", ""]
        speed = f"{named.speed}x" if named.speed else ""
        rows.append([name, size, *errors, speed, "yes" if folder.is_fetched else "no", named.purpose])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@app.command()
def fetch(names: Names) -> None:
    """Get a model's encoder now, so that using the model needs no network."""
    from deepspeech.folder import ModelFolder

    for name in names:
        ModelFolder.open(name).fetch()
        print(f"{name} is on this machine")


@app.command()
def remove(names: Names) -> None:
    """Delete a model's encoder from the cache. It is fetched again when a model needs it."""
    from deepspeech.folder import ENCODER, ModelFolder

    for name in names:
        if (encoder := (folder := ModelFolder.open(name)).encoder) is None:
            raise InputError(f"{name}: it has no encoder to remove")
        if (folder.path / ENCODER).exists():
            raise InputError(f"{name}: it holds its own encoder, and uses none from the cache")
        if encoder.is_local:
            raise InputError(f"{name}: its encoder came from {encoder.name}, and could not be fetched again")
        if encoder.folder.exists():
            with naming_errors(encoder.folder):
                shutil.rmtree(encoder.folder)
        print(f"{name} is not on this machine")
