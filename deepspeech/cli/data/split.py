import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from deepspeech.cli.options import Data, Language, OpenRecognizer, with_recognizer
from deepspeech.errors import InputError

log = logging.getLogger(__name__)


@with_recognizer("model", "device", lm=None)
def split(
    open_recognizer: OpenRecognizer,
    data: Data,
    output_dir: Annotated[Path, Option(help="Where train.jsonl, valid.jsonl and test.jsonl go.")],
    valid: Annotated[float, Option(min=0, max=0.45, help="The share of the audio to hold out for validation.")] = 0.05,
    test: Annotated[float, Option(min=0, max=0.45, help="The share to hold out for testing.")] = 0.05,
    max_seconds: Annotated[float, Option(min=2, help="Longer rows are cut up by forced alignment.")] = 30.0,
    ignore_speakers: Annotated[bool, Option("--ignore-speakers", help="Split by utterance, as for one voice.")] = False,
    language: Language = "auto",
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Make training, validation and test sets that share no speaker, cutting long recordings into utterances."""
    from deepspeech.data import read_data
    from deepspeech.data import split as splitting
    from deepspeech.data.checks import Rules, find_problems, language_of, write_problems
    from deepspeech.data.jsonl import write_jsonl
    from deepspeech.data.sounds import describe
    from deepspeech.recognize.labelling import cut_long_rows

    for name in ("train.jsonl", "valid.jsonl", "test.jsonl", "left-out.tsv"):
        if (output_dir / name).exists():
            raise InputError(f"{output_dir / name}: it exists already; delete it or choose another folder")
    rows = read_data(*data)
    sounds, rules = describe(rows), Rules(language_of(rows, language), max_seconds=max_seconds)
    rows, sounds = cut_long_rows(rows, sounds, rules, open_recognizer)
    problems = find_problems(rows, sounds, rules)
    usable = [row._replace(duration=sounds[i].seconds) for i, row in enumerate(rows) if i not in problems]
    if problems and not usable:
        first = min(problems)
        raise InputError(f"no row is usable. The first is {rows[first].place}: {problems[first]}")
    parts = splitting.split(usable, {"valid": valid, "test": test}, seed, ignore_speakers)
    if problems:
        write_problems(output_dir / "left-out.tsv", [(rows[i], problem) for i, problem in problems.items()])
        log.warning("%d of %d rows are left out; %s lists them", len(problems), len(rows), output_dir / "left-out.tsv")
    for name, part in parts.items():
        write_jsonl(part, output_dir / f"{name}.jsonl")
        hours, speakers = sum(row.duration or 0 for row in part) / 3600, {row.speaker for row in part} - {""}
        print(f"{output_dir / name}.jsonl: {len(part):,} utterances, {hours:.2f} h, {len(speakers)} named speakers")
