import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deepspeech.cli.lm.options import AlphabetFile, Characters, Text, open_lm, read_sentences
from deepspeech.cli.options import Language
from deepspeech.errors import InputError


def evaluate(
    model: Annotated[str, Argument(help="An n-gram file, bundled, or a folder from `lm train` or `lm mix`.")],
    text: Text,
    dynamic: Annotated[bool, Option("--dynamic", help="Let networks learn from the text as they read.")] = False,
    characters: Characters = False,
    language: Language = "auto",
    alphabet: AlphabetFile = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Print a language model's perplexity on a text. Words that it lacks are counted apart."""
    from deepspeech.lm.perplexity import perplexity

    if dynamic and not Path(model).is_dir():
        raise InputError("--dynamic needs a folder from `lm train` or `lm mix`")
    opened = open_lm(model)
    result = perplexity(
        opened.made_dynamic() if dynamic else opened, read_sentences(text, characters, language, alphabet)
    )
    summary = "Perplexity {perplexity:.1f} on {words:,} words, leaving out {unknown:,} unknown ones"
    print(json.dumps(result._asdict()) if as_json else summary.format(**result._asdict()))
