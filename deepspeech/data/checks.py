"""Which rows can be trained on. `data check` and training share these rules."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from deepspeech.data.sounds import Sound
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import read_lines, replacing
from deepspeech.text import BLANK, DIGIT, JOINERS, SPACE, UNSPACED, as_cell, choose_language, frames_needed, normalize

MAX_SECONDS, MIN_SECONDS = 40.0, 0.1
FRAME_SECONDS = 0.02  # of `compact` and `paper`; training passes its network's own
LANGUAGE_SAMPLE = 2000  # rows


class Rules(NamedTuple):
    language: str | None
    letters: frozenset[str] | None = None  # those of a given alphabet
    max_seconds: float = MAX_SECONDS
    frame_seconds: float = FRAME_SECONDS

    def clean(self, text: str) -> str:
        text = normalize(text, self.language)
        return text.replace(SPACE, "") if self.language in UNSPACED else text


def language_of(utterances: Sequence[Utterance], language: str) -> str | None:
    return choose_language(language, (row.text for row in utterances[:: 1 + len(utterances) // LANGUAGE_SAMPLE]))


def read_alphabet(path: Path) -> list[str]:
    """The labels for a file of characters, in any layout, with # comments. The blank and the space are implied."""
    text = "".join(line for line in read_lines(path) if not line.startswith("#"))
    letters = set(normalize(text).replace(SPACE, "")) | ({"'"} if {"'", "’"} & set(text) else set())
    letters |= set(JOINERS) & set(text)
    if not letters:
        raise InputError(f"{path}: the alphabet has no letters")
    return [BLANK, *sorted({SPACE, *letters})]


def find_problems(
    utterances: Sequence[Utterance],
    sounds: Iterable[Sound],
    rules: Rules,
    held_out: Iterable[tuple[Utterance, Sound]] = (),
) -> dict[int, str]:
    """Why each unusable row is so, by its index."""
    validation = {sound.identity: row.place for row, sound in held_out if not sound.problem}
    first_with: dict[int, int] = {}
    problems = {}
    for i, (utterance, sound) in enumerate(zip(utterances, sounds, strict=True)):
        if problem := utterance.problem or sound.problem or _mismatch(rules.clean(utterance.text), sound, rules):
            problems[i] = problem
        elif sound.identity in validation:
            problems[i] = f"the same audio is in the validation set, at {validation[sound.identity]}"
        elif (first := first_with.setdefault(sound.identity, i)) != i:
            problems[i] = f"a duplicate of the audio at {utterances[first].place}"
    return problems


def write_problems(path: Path, problems: Iterable[tuple[Utterance, str]]) -> None:
    lines = ["row\treason\n", *(f"{as_cell(row.place)}\t{as_cell(problem)}\n" for row, problem in problems)]
    with replacing(path) as file:
        file.write("".join(lines).encode(errors="backslashreplace"))


def _mismatch(text: str, sound: Sound, rules: Rules) -> str:
    if not text:
        return "the transcript is empty"
    if rules.letters is not None and (foreign := set(text) - rules.letters):
        return f"the transcript has {' '.join(sorted(foreign))}, which the alphabet lacks"
    if rules.letters is None and DIGIT.search(text):
        word = next(filter(DIGIT.search, text.split()))
        return f"the transcript has digits ({word}); spell them out, or set the language to en if it is English"
    if sound.seconds > rules.max_seconds:
        return f"{sound.seconds:.0f} s is over the limit of {rules.max_seconds:g} s; `deepspeech data split` cuts it up"
    frames = int(sound.seconds / rules.frame_seconds)
    if sound.seconds < MIN_SECONDS or (2 * len(text) > frames and frames_needed(text) > frames):
        return f"the transcript's {len(text)} characters are too many for {sound.seconds:.2f} s of audio"
    return ""
