"""Options that several commands share."""

import inspect
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from deepspeech.errors import InputError

if TYPE_CHECKING:
    from deepspeech.recognize import Recognizer
    from deepspeech.recognize.cluster import Cluster

Data = Annotated[
    list[str], Argument(help="Manifests, tables, folders or shards of transcribed speech.", metavar="DATA...")
]
Language = Annotated[str, Option(help="The text's language code. In en, numbers are spelled out.")]
ClusterAddress = Annotated[str | None, Option("--cluster", help="A Dask scheduler, whose workers do the recognition.")]


class OpenRecognizer:
    """Opens the recognizer that the options describe."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options

    def __call__(self, **changes: Any) -> "Recognizer":
        from deepspeech.recognize import Recognizer

        return Recognizer(**self._arguments() | changes)

    def on(self, address: str | None) -> tuple["Recognizer", "Cluster | None"]:
        """With the cluster at that address, if one is given."""
        if address is None:
            return self(), None
        from deepspeech.recognize.cluster import Cluster

        cluster = Cluster(address, self._arguments())
        return cluster.recognizer, cluster

    def each(self) -> list["OpenRecognizer"]:
        """One for each model that was named, unless they are an ensemble."""
        models = self.options.get("model", [])
        if len(models) < 2 or self.options.get("ensemble"):
            return [self]
        return [OpenRecognizer(self.options | {"model": [name]}) for name in models]

    def _arguments(self) -> dict[str, Any]:
        from deepspeech.files import read_lines

        if self.each()[1:]:
            raise InputError("name only one --model, or combine several with --ensemble where the command has that")
        phrases = self.options.get("phrases")
        return {k: x for k, x in self.options.items() if k != "ensemble"} | (
            {"phrases": list(read_lines(phrases))} if phrases else {}
        )


def group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def _recognizer_options(
    model: Annotated[
        list[str] | None,
        Option(help="A name from `models`, a folder or a Hugging Face name. [default: english]"),
    ] = None,
    ensemble: Annotated[bool | None, Option("--ensemble", help="Combine the models into one.")] = None,
    language: Annotated[str | None, Option(help="Which of a multilingual model's languages.")] = None,
    lm: Annotated[str | None, Option(help="An n-gram file, bundled, or none. [default: the model's own]")] = None,
    hotwords: Annotated[list[str] | None, Option("--hotword", help="A word or phrase to favour. Repeatable.")] = None,
    hotword_boost: Annotated[float | None, Option(help="From 0 to 10, for each letter. [default: 1]")] = None,
    phrases: Annotated[Path | None, Option(help="A file with a phrase on each line. Only those are written.")] = None,
    spoken: Annotated[bool | None, Option("--spoken", help="No punctuation, capitals or numerals.")] = None,
    beam: Annotated[int | None, Option(help="Prefixes that the search keeps. [default: 64]")] = None,
    alpha: Annotated[float | None, Option(help="The language model's weight.")] = None,
    beta: Annotated[float | None, Option(help="The bonus for each word.")] = None,
    jitter: Annotated[bool | None, Option("--jitter", help="Also hear the audio shifted 13 ms each way.")] = None,
    rescore: Annotated[str | None, Option(help="A folder from `lm train` or `lm mix`, to re-rank with.")] = None,
    dynamic: Annotated[bool | None, Option("--dynamic", help="Let it learn from each recording as it goes.")] = None,
    nbest: Annotated[int | None, Option(help="Hypotheses to keep. [default: 1, or 20 with --rescore]")] = None,
    device: Annotated[str | None, Option(help="cpu, cuda or cuda:N. [default: cpu]")] = None,
    threads: Annotated[int | None, Option(help="[default: one for each core]")] = None,
) -> None:
    """The arguments of `Recognizer`, as options."""


def with_recognizer(
    *only: str, hotwords_later: bool = False, **fixed: Any
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the model options, or `only` some. Its first parameter receives an `OpenRecognizer`."""
    known = inspect.signature(_recognizer_options).parameters
    shared = {name: p for name, p in known.items() if name in (only or known) and name not in fixed}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**options: Any) -> None:
            given = {name: value for name in shared if (value := options.pop(name)) is not None}
            if "hotword_boost" in given and not given.get("hotwords") and not hotwords_later:
                raise InputError("a hot word boost was given with no hot word")
            command(OpenRecognizer(given | fixed), **options)

        parameters = [*list(inspect.signature(command).parameters.values())[1:], *shared.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def standard_input() -> Any:
    if sys.stdin is None:
        raise InputError("standard input is closed")
    return sys.stdin.buffer


def require_suffix(output: Path | None, suffix: str) -> None:
    """So that a slip cannot replace a recording or a model."""
    if output and output.suffix.lower() != suffix:
        raise InputError(f"{output}: the name must end in {suffix}")


def protect_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for output in outputs:
        if output.resolve() in taken:
            raise InputError(f"{output}: this is an input, and writing the result would replace it")
        if output.is_dir():
            raise InputError(f"{output}: this is a folder; name a file")
