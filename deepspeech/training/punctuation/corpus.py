"""Punctuated text, as normalized words with the mark after each and its case."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deepspeech.errors import InputError
from deepspeech.folder.tagger import TaggerSettings
from deepspeech.lm.corpus import SAMPLE, read_chunks
from deepspeech.text import ENGLISH, UNSPACED, choose_language, normalize_lines
from deepspeech.text.english import spell_out
from deepspeech.text.marks import MARK_OF, SIGNS, Case, Mark, case_of, last_sign, mark_after
from deepspeech.text.markup import without_markup

UNKNOWN = -100  # the case of a word that starts a sentence
DASH, PARAGRAPH = re.compile(r"--+|—| [-–] "), re.compile(r"\n[ \t]*\n")
JOINT = re.compile(r"[-/_]")
OUTER = re.compile(r"^[\W_]+|[\W_]+$")
ABBREVIATION_LETTERS, ABBREVIATION_SHARE = 4, 0.8  # a word this short may be one if a full stop follows it this often


class Text(NamedTuple):
    words: np.ndarray  # numbers in `TextReader.words`
    marks: np.ndarray
    cases: np.ndarray

    def part(self, span: slice) -> "Text":
        return Text(*(column[span] for column in self))


class TextReader:
    """Reads texts in one language into one numbering of their words."""

    def __init__(self, language: str | None) -> None:
        self.language = language
        self.words: dict[str, int] = defaultdict(count().__next__)
        self._signs: Counter[str] = Counter()
        self._forms: dict[str, Counter[str]] = defaultdict(Counter)

    def read(self, source: Path) -> Text:
        """A file, or a folder of .txt files."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        parts = [np.zeros(0, np.int32)]
        for chunk in read_chunks(sorted(source.rglob("*.txt")) if source.is_dir() else [source]):
            self.language = choose_language(self.language, [chunk[:SAMPLE]])
            if self.language in UNSPACED:
                raise InputError(f"{source}: a tagger needs a language that is written with spaces between words")
            chunk = PARAGRAPH.sub(" . ", DASH.sub(" , ", without_markup(chunk)))
            tokens = (spell_out(chunk) if self.language == ENGLISH else chunk).split()
            parts.append(np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens)))
        if not len((text := self._labelled(list(numbers), np.concatenate(parts))).words):
            raise InputError(f"{source}: the text has no words")
        return text

    def _labelled(self, spellings: list[str], tokens: np.ndarray) -> Text:
        """Each distinct spelling is analysed once. It can hold several words, or only a mark."""
        counts = np.bincount(tokens, minlength=len(spellings)).tolist()
        spoken = [line.split() for line in normalize_lines("\n".join(spellings), self.language).split("\n")]
        short, cases = _abbreviations(spellings, counts), []
        for spelling, words, times in zip(spellings, spoken, counts, strict=False):
            self._signs[last_sign(spelling)] += times
            cases += self._cases(spelling, words, times)
        sizes = np.array(list(map(len, spoken)), np.int32)
        ends = np.cumsum(sizes[tokens], dtype=np.int64)  # of each token, in words
        entries = np.repeat(np.cumsum(sizes)[tokens] - ends, sizes[tokens])
        entries += np.arange(len(entries))
        numbers = np.array([self.words[word] for words in spoken for word in words], np.int32)
        text = Text(numbers[entries], np.zeros(len(entries), np.int8), np.array(cases, np.int8)[entries])
        marks = np.array(list(map(mark_after, spellings)), np.int8)[tokens]
        is_short, is_lower, is_upper = (
            np.array([(x in short, x[0].islower(), x[0].isupper()) for x in spellings], bool).reshape(-1, 3).T
        )
        marks[is_short[tokens] & (is_upper[tokens] | np.roll(is_lower[tokens], -1))] = Mark.NONE  # not a final verb
        marked = np.flatnonzero(marks * ends)
        np.maximum.at(text.marks, ends[marked] - 1, marks[marked])
        starts = np.roll(text.marks >= Mark.PERIOD, 1)
        starts[:1] = True
        text.cases[starts & (text.cases == Case.TITLE)] = UNKNOWN
        return text

    def _cases(self, spelling: str, words: list[str], times: int) -> list[int]:
        if spelling == spelling.lower():
            return [Case.LOWER] * len(words)
        written = JOINT.sub(" ", OUTER.sub("", spelling)).replace("’", "'").split()
        if len(written) != len(words):
            return [UNKNOWN] * len(words)
        cases: list[int] = list(map(case_of, written))
        for word, form, case in zip(words, written, cases, strict=True):
            if case == Case.TITLE and form.lower() == word:
                self._forms[word][form] += times
        return cases

    def settings(self, texts: Sequence[Text], size: int) -> TaggerSettings:
        """With the `size` commonest words. A word seen once is left out, to teach what unknown words are like."""
        counts = np.stack([np.bincount(text.words, minlength=len(self.words)) for text in texts])
        weights = (counts / np.sqrt(counts.sum(1, keepdims=True))).sum(0) * (counts.sum(0) > 1)
        spellings = list(self.words)
        words = [spellings[i] for i in np.argsort(-weights, kind="stable")[:size] if weights[i]]
        forms = {word: seen.most_common(1)[0][0] for word in words if (seen := self._forms.get(word))}
        plain = {mark: [x for x in signs if x not in ":;!…"] for mark, signs in SIGNS.items()}
        signs = ["", *(max(plain[mark], key=self._signs.__getitem__) for mark in dict.fromkeys(MARK_OF.values()))]
        return TaggerSettings(self.language, signs, words, {k: x for k, x in forms.items() if x != k.capitalize()})


def _abbreviations(spellings: Sequence[str], counts: Sequence[int]) -> set[str]:
    """The spellings that may be abbreviations, as in Kiss and Strunk (2006)."""
    seen: Counter[str] = Counter()
    stopped: Counter[str] = Counter()
    stems = {x: OUTER.sub("", x) for x in spellings if len(x) <= ABBREVIATION_LETTERS + 3}
    for spelling, times in zip(spellings, counts, strict=True):
        if 0 < len(stem := stems.get(spelling, "")) <= ABBREVIATION_LETTERS:
            seen[stem] += times
            stopped[stem] += times * spelling.endswith(".")
    found = {stem for stem, times in stopped.items() if times >= max(ABBREVIATION_SHARE * seen[stem], 5)}
    return {spelling for spelling, stem in stems.items() if stem in found and spelling.endswith(".")}
