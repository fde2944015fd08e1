"""Which rows can be trained on. `data check` and training share these rules."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from deepspeech.data.sounds import Sound
from deepspeech.data.utterance import Utterance
from deepspeech.files import naming_errors, replacing
from deepspeech.text import DIGIT, SPACE, UNSPACED, as_cell, choose_language, frames_needed, normalize, symbols_in

MAX_SECONDS, MIN_SECONDS = 40.0, 0.1
FRAME_SECONDS = 0.02  # of `compact` and `paper`; training passes its network's own
LANGUAGE_SAMPLE = 2000  # rows


class Rules(NamedTuple):
    language: str | None
    letters: frozenset[str] | None = None  # those of a given alphabet
    max_seconds: float = MAX_SECONDS
    frame_seconds: float = FRAME_SECONDS

    @property
    def symbols(self) -> str:
        return symbols_in(self.letters or frozenset(), self.language)

    def normalize(self, text: str) -> str:
        return normalize(text, self.language, self.symbols)

    def clean(self, text: str) -> str:
        text = self.normalize(text)
        return text.replace(SPACE, "") if self.language in UNSPACED else text


def language_of(utterances: Sequence[Utterance], language: str) -> str | None:
    return choose_language(language, (row.text for row in utterances[:: 1 + len(utterances) // LANGUAGE_SAMPLE]))


def find_problems(
    utterances: Sequence[Utterance],
    sounds: Iterable[Sound],
    rules: Rules,
    held_out: Iterable[tuple[Utterance, Sound]] = (),
    may_repeat: bool = False,
) -> dict[int, str]:
    """Why each unusable row is so, by its index."""
    validation = {sound.identity: row.place for row, sound in held_out if not sound.problem}
    first_with: dict[int, int] = {}
    problems = {}
    for i, (utterance, sound) in enumerate(zip(utterances, sounds, strict=True)):
        problem = utterance.problem or sound.problem or _shortfall(utterance, sound)
        if problem := problem or _mismatch(rules.clean(utterance.text), sound, rules):
            problems[i] = problem
        elif sound.identity in validation:
            problems[i] = f"the same audio is in the validation set, at {validation[sound.identity]}"
        elif not may_repeat and (first := first_with.setdefault(sound.identity, i)) != i:
            problems[i] = f"a duplicate of the audio at {utterances[first].place}"
    return problems


def write_problems(path: Path, problems: Iterable[tuple[Utterance, str]], append: bool = False) -> None:
    lines = ["row\treason\n", *(f"{as_cell(row.place)}\t{as_cell(problem)}\n" for row, problem in problems)]
    with naming_errors(path), path.open("ab") if append else replacing(path) as file:
        file.write("".join(lines[bool(file.tell()) :]).encode(errors="backslashreplace"))


def _shortfall(row: Utterance, sound: Sound) -> str:
    stated = row.stated_seconds if row.offset is None else None
    if stated and 1.2 * sound.seconds + 1 < stated < 100 * sound.seconds:  # beyond that, it is in milliseconds
        return f"{row.audio}: the row gives a duration of {stated:g} s, but the audio ends at {sound.seconds:.1f} s"
    return ""


def text_problem(text: str, rules: Rules) -> str:
    if not text:
        return "the transcript is empty"
    if rules.letters is not None and (foreign := set(text) - rules.letters):
        return f"the transcript has {' '.join(sorted(foreign))}, which the alphabet lacks"
    if rules.letters is None and DIGIT.search(text):
        word = next(filter(DIGIT.search, text.split()))
        return f"the transcript has digits ({word}); spell them out, or set the language to en if it is English"
    return ""


def _mismatch(text: str, sound: Sound, rules: Rules) -> str:
    if problem := text_problem(text, rules):
        return problem
    if sound.seconds > rules.max_seconds:
        return f"{sound.seconds:.0f} s is over the limit of {rules.max_seconds:g} s; `deepspeech data split` cuts it up"
    frames = int(sound.seconds / rules.frame_seconds)
    if sound.seconds < MIN_SECONDS or (2 * len(text) > frames and frames_needed(text) > frames):
        return f"the transcript's {len(text)} characters are too many for {sound.seconds:.2f} s of audio"
    return ""
