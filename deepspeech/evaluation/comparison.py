"""Several systems on the same utterances: each on each set, their paired differences, and every utterance's errors."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from deepspeech.data import Utterance, read_data
from deepspeech.data.checks import Rules, language_of
from deepspeech.errors import InputError
from deepspeech.evaluation.run import Evaluation, Scored
from deepspeech.evaluation.scoring import count_errors, difference_interval
from deepspeech.files import replacing
from deepspeech.text import AUTO, as_cell

log = logging.getLogger(__name__)


def score_hypotheses(source: str, utterances: Sequence[Utterance], language: str | None) -> Evaluation:
    """Another system's output, as a data set whose texts are its hypotheses. A row that it lacks counts as silence."""
    given: dict[tuple[Any, ...], list[Utterance]] = defaultdict(list)
    for row in read_data(source):
        given[_key(row)].append(row)
    rules, rows, missing = Rules(language_of(utterances, language or AUTO)), [], 0
    for i, utterance in enumerate(utterances):
        found = given[_key(utterance)]
        if len(found := [row for row in found if row.audio == utterance.audio] or found) > 1:
            raise InputError(f"{found[1].place}: a second hypothesis for {utterance.audio}; give whole paths")
        if not utterance.problem:
            reference, hypothesis = rules.clean(utterance.text), rules.clean(found[0].text if found else "")
            rows.append(
                Scored(i, utterance, reference, hypothesis, count_errors(reference.split(), hypothesis.split()))
            )
            missing += not found
    if missing == len(rows):
        raise InputError(f"{source}: it names none of the recordings")
    if missing:
        log.warning("%s: it lacks %d of the utterances, whose words count as deleted", source, missing)
    return Evaluation(rows, len(utterances) - len(rows), 0, 0, model=source)


def by_set(evaluation: Evaluation, sets: Sequence[tuple[str, int]]) -> dict[str, dict[str, Any]]:
    """`sets` are names and sizes, in the order of the utterances."""
    figures = {}
    for (name, size), stop in zip(sets, accumulate(size for _, size in sets), strict=True):
        if rows := [row for row in evaluation.rows if stop - size <= row.index < stop]:
            summary = replace(evaluation, rows=rows).summary
            figures[name] = {key: summary[key] for key in ("wer", "cer", "wer_interval", "utterances")}
    return figures


def difference(first: Evaluation, other: Evaluation) -> dict[str, Any]:
    """The other's WER less the first's, on the utterances that both have."""
    errors = {row.index: row.words for row in first.rows}
    mean, low, high = difference_interval([(errors[x.index], x.words) for x in other.rows if x.index in errors])
    return {"model": other.model, "against": first.model, "wer": mean, "wer_interval": (low, high)}


def write_utterances(evaluations: Sequence[Evaluation], path: Path) -> None:
    header = ["row", "audio", "model", "reference", "hypothesis", "substitutions", "insertions", "deletions", "words"]
    pairs = sorted(((row, x.model) for x in evaluations for row in x.rows), key=lambda pair: pair[0].index)
    table: list[list[Any]] = [
        [*map(as_cell, (x.utterance.place, Path(x.utterance.audio).name, model, x.reference, x.hypothesis)), *x.words]
        for x, model in pairs
    ]
    with replacing(path) as file:
        file.write("".join("\t".join(map(str, x)) + "\n" for x in [header, *table]).encode(errors="backslashreplace"))


def _key(row: Utterance) -> tuple[Any, ...]:
    name = Path(row.audio).name
    return name if "#" in name else Path(name).stem, round(row.offset or 0, 2), row.channel
