import logging
import os
from pathlib import Path
from typing import Annotated

from typer import Option

from deepspeech.cli.options import Data, Language, OpenRecognizer, with_recognizer
from deepspeech.errors import InputError

LEAK = "it is model-labelled, and its speaker or recording is held out"
log = logging.getLogger(__name__)


@with_recognizer("model", "device", lm=None, spoken=True)
def split(
    open_recognizer: OpenRecognizer,
    data: Data,
    output_dir: Annotated[Path, Option(help="Where train.jsonl, valid.jsonl and test.jsonl go.")],
    valid: Annotated[float, Option(min=0, max=0.45, help="The share of the audio to hold out for validation.")] = 0.05,
    test: Annotated[float, Option(min=0, max=0.45, help="The share to hold out for testing.")] = 0.05,
    max_seconds: Annotated[float, Option(min=2, help="Longer rows are cut up by forced alignment.")] = 30.0,
    ignore_speakers: Annotated[bool, Option("--ignore-speakers", help="Split by utterance, as for one voice.")] = False,
    language: Language = "auto",
    alphabet: Annotated[Path | None, Option(help="A file with the characters that transcripts may use.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Make training, validation and test sets that share no speaker, cutting long recordings into utterances."""
    from deepspeech.data import read_data
    from deepspeech.data import split as splitting
    from deepspeech.data.alphabet import read_alphabet
    from deepspeech.data.checks import Rules, find_problems, language_of, write_problems
    from deepspeech.data.clips import reading_order
    from deepspeech.data.jsonl import write_jsonl
    from deepspeech.data.sounds import describe
    from deepspeech.tools.labelling import cut_long_rows

    outputs = [output_dir / name for name in ("train.jsonl", "valid.jsonl", "test.jsonl", "left-out.tsv")]
    for path in outputs:
        if os.path.lexists(path):
            raise InputError(f"{path}: it exists already; delete it or choose another folder")
    rows = read_data(*data)
    rules = Rules(language_of(rows, language), frozenset(read_alphabet(alphabet)) if alphabet else None, max_seconds)
    position = {row.place: i for i, row in enumerate(rows)}
    rows = [rows[i] for i in reading_order(rows)]  # so that cutting decodes each recording once
    cut = zip(*cut_long_rows(rows, describe(rows), rules, open_recognizer), strict=True)
    pairs = sorted(cut, key=lambda pair: position[pair[0].place])
    rows, sounds = [row for row, _ in pairs], [sound for _, sound in pairs]
    problems = find_problems(rows, sounds, rules)
    usable = {i: row._replace(duration=sounds[i].seconds) for i, row in enumerate(rows) if i not in problems}
    if problems and not usable:
        first = min(problems)
        raise InputError(f"no row is usable. The first is {rows[first].place}: {problems[first]}")
    parts = splitting.split(list(usable.values()), {"valid": valid, "test": test}, seed, ignore_speakers)
    trained = set(parts["train"])
    problems |= {i: LEAK for i, row in usable.items() if row.labelled_by and row not in trained}
    written = []
    try:
        if problems:
            write_problems(outputs[-1], [(rows[i], problems[i]) for i in sorted(problems)])
            written.append(outputs[-1])
        for name, part in parts.items():
            write_jsonl(part, output_dir / f"{name}.jsonl")
            written.append(output_dir / f"{name}.jsonl")
    except BaseException:  # some of the sets would pass for all, and stand in the way of another try
        for path in written:
            path.unlink()
        raise
    if problems:
        log.warning("%d of %d rows are left out; %s lists them", len(problems), len(rows), outputs[-1])
    for name, part in parts.items():
        hours, speakers = sum(row.duration or 0 for row in part) / 3600, {row.speaker for row in part} - {""}
        print(f"{output_dir / name}.jsonl: {len(part):,} utterances, {hours:.2f} h, {len(speakers)} named speakers")
