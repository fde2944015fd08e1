from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from deepspeech.cli.options import Data, Language


def check(
    data: Data,
    valid: Annotated[list[str] | None, Option(help="A validation set, to check too and to look for overlap.")] = None,
    language: Language = "auto",
    alphabet: Annotated[Path | None, Option(help="A file with the characters that transcripts may use.")] = None,
    max_seconds: Annotated[float | None, Option(min=1, help="The longest usable utterance. [default: 40]")] = None,
    headers: Annotated[bool, Option("--headers", help="Read only headers: quick, but blind to silence.")] = False,
) -> None:
    """Describe a data set, and list each row that training would skip."""
    from deepspeech.data import read_data
    from deepspeech.data.alphabet import read_alphabet
    from deepspeech.data.checks import MAX_SECONDS, Rules, find_problems, language_of
    from deepspeech.data.sounds import describe, probe
    from deepspeech.data.summary import summarize

    rows, held_out = read_data(*data), read_data(*valid or [])
    rules = Rules(
        language_of(rows, language),
        frozenset(read_alphabet(alphabet)) if alphabet else None,
        max_seconds or MAX_SECONDS,
    )
    sounds, held_out_sounds = map(probe if headers else describe, (rows, held_out))
    problems = find_problems(rows, sounds, rules, zip(held_out, held_out_sounds, strict=True))
    held_out_problems = find_problems(held_out, held_out_sounds, rules)
    print(*summarize(rows, sounds, problems, rules), sep="\n")
    if held_out:
        print("\nValidation", *summarize(held_out, held_out_sounds, held_out_problems, rules), sep="\n")
    raise typer.Exit(1 if problems or held_out_problems else 0)
