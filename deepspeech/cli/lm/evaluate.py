import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from deepspeech.cli.options import Language
from deepspeech.errors import InputError, require_extra

Text = Annotated[list[Path], Argument(help="UTF-8 files with a sentence a line: plain, .gz, .bz2 or .xz.")]
Characters = Annotated[bool, Option("--characters", help="Model characters instead of words.")]


def evaluate(
    model: Annotated[str, Argument(help="An n-gram file, bundled, or a folder from `lm train` or `lm mix`.")],
    text: Text,
    dynamic: Annotated[bool, Option("--dynamic", help="Let networks learn from the text as they read.")] = False,
    characters: Characters = False,
    language: Language = "auto",
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Print a language model's perplexity on a text. Words that it lacks are counted apart."""
    from deepspeech.lm.perplexity import perplexity

    if dynamic and not Path(model).is_dir():
        raise InputError("--dynamic needs a folder from `lm train` or `lm mix`")
    result = perplexity(open_lm(model), read_sentences(text, characters, language), dynamic)
    summary = "Perplexity {perplexity:.1f} on {words:,} words, leaving out {unknown:,} unknown ones"
    print(json.dumps(result._asdict()) if as_json else summary.format(**result._asdict()))


def open_lm(name: str) -> Any:
    from deepspeech.folder import lm_file
    from deepspeech.lm import load

    if not Path(name).is_dir():
        return load(lm_file(name))
    require_extra("train", f"{name} is a folder, and a neural language model", "torch")
    from deepspeech.lm.neural.folder import read_mixture

    return read_mixture(Path(name))


def read_sentences(paths: list[Path], characters: bool, language: str) -> list[list[str]]:
    from deepspeech.lm.corpus import read_chunks, tokenize
    from deepspeech.lm.perplexity import sentences_of

    return sentences_of(tokenize(read_chunks(paths), characters, language))
