"""What the `lm` commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Text = Annotated[list[Path], Argument(help="UTF-8 files with a sentence a line: plain, .gz, .bz2 or .xz.")]
Characters = Annotated[bool, Option("--characters", help="Model characters instead of words.")]
AlphabetFile = Annotated[Path | None, Option(help="The model's alphabet, if it has marks such as : or ! as letters.")]


def symbols_of(alphabet: Path | None, language: str) -> str:
    from deepspeech.data.alphabet import read_alphabet
    from deepspeech.text import symbols_in

    return symbols_in(frozenset(read_alphabet(alphabet)), language) if alphabet else ""


def open_lm(name: str) -> Any:
    from deepspeech.lm import load

    if not Path(name).is_dir():
        return load(name).in_any_case()
    from deepspeech.lm.neural.folder import read_mixture

    return read_mixture(Path(name))


def read_sentences(paths: list[Path], characters: bool, language: str, alphabet: Path | None) -> list[list[str]]:
    from deepspeech.lm.corpus import read_corpus
    from deepspeech.lm.perplexity import sentences_of

    return sentences_of(read_corpus(paths, characters, language, symbols=symbols_of(alphabet, language)))
