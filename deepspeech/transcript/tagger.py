"""Marks and capitals for words, from a trained tagger and from the pauses between them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from deepspeech.errors import InputError, first_line
from deepspeech.folder.runtime import open_session
from deepspeech.folder.tagger import EDGE, OUTPUTS, read_tagger
from deepspeech.text import DOTLESS_I, ENGLISH, normalize, normalize_lines
from deepspeech.text.marks import Case, Mark, last_sign, mark_after

BLOCK, CONTEXT = 400, 24  # words tagged at once, and those seen on each side of them
EDGES = 2  # that stand before the start of a text, and after its end
MARK_THRESHOLD = 0.42  # a word gets its likeliest mark if all marks together are this likely
# For pauses of these seconds, the natural logarithm of how much likelier a mark makes them than no mark does.
# Counted on Earnings-22's aligned calls, with the 0.1 s that a CTC network leaves between any two words.
PAUSES = [0.1, 0.2, 0.35, 0.6, 0.9, 1.4]
PAUSE_EVIDENCE = {Mark.COMMA: [-0.7, 0.3, 1.3, 1.7, 1.7, 1.4], Mark.PERIOD: [-1.5, 0.0, 1.4, 2.3, 3.0, 3.4]}
PRONOUN = re.compile("i(?:['’](?:m|d|ll|ve))?")
LETTER, ADDRESS = re.compile(r"\w"), re.compile(r"\w[.@]\w|://")
PARAGRAPH_BREAK = re.compile(r"(\n\s*\n)")


class Tagger:
    """One can serve many threads."""

    def __init__(self, path: Path) -> None:
        self.settings, weights, graph = read_tagger(path)
        try:
            self._session = open_session(graph, weights)
            if self._run(np.array([self.settings.size - 1])).shape != (1, OUTPUTS):
                raise ValueError("its outputs are wrong")
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InputError(f"{path}: the tagger is damaged ({first_line(error)[:200]})") from error

    def _run(self, numbers: np.ndarray) -> np.ndarray:
        return np.asarray(self._session.run(None, {"words": numbers})[0])

    def logits(self, words: Sequence[str], starts: bool = True, ends: bool = True) -> np.ndarray:
        """[words, marks + cases], for normalized words. The text `starts` with the first, and `ends` with the last."""
        numbers = np.pad(self.settings.numbered(words), (EDGES * starts, EDGES * ends), constant_values=EDGE)
        parts = []
        for start in range(0, len(numbers), BLOCK):
            seen = max(start - CONTEXT, 0)
            parts.append(self._run(numbers[seen : start + BLOCK + CONTEXT])[start - seen :][:BLOCK])
        return np.concatenate(parts)[EDGES * starts :][: len(words)]

    def written(self, words: Sequence[str], marks: Sequence[int], logits: np.ndarray, starts: bool) -> Iterator[str]:
        """Each word with its capitals and its mark. Those that it has already stay."""
        for word, mark, case in zip(words, marks, logits[:, len(Mark) :].argmax(1).tolist(), strict=True):
            if case == Case.LOWER and self.settings.language == ENGLISH and PRONOUN.fullmatch(word):
                case = Case.TITLE
            if (case or starts) and word.islower() and not ADDRESS.search(word):
                word = self._cased(word, case)
            is_marked = bool(last_sign(word))
            starts = (mark_after(word) if is_marked else mark) >= Mark.PERIOD
            yield word if is_marked else word + self.settings.signs[mark]

    def _cased(self, word: str, case: int) -> str:
        language, at = self.settings.language, found.start() if (found := LETTER.search(word)) else 0
        stop = len(word.removesuffix("'s")) if case == Case.UPPER else at + 1
        capitals = word[at:stop].replace("i", "İ") if language in DOTLESS_I else word[at:stop]
        cased = (case == Case.TITLE and self.settings.forms.get(word)) or word[:at] + capitals.upper() + word[stop:]
        return cased if normalize(cased, language) == normalize(word, language) else word  # ß has no one capital

    def punctuate(self, text: str) -> str:
        """Plain words with marks and capitals, and their spacing as it was. An empty line ends a sentence."""
        return "".join(map(self._paragraph, PARAGRAPH_BREAK.split(text)))

    def _paragraph(self, text: str) -> str:
        parts = re.split(r"(\s+)", text)
        spoken = normalize_lines("\n".join(parts[::2]), self.settings.language).split("\n")
        if not (worded := [(2 * i, words) for i, line in enumerate(spoken) if (words := line.split())]):
            return text
        lasts = np.cumsum([len(words) for _, words in worded]) - 1  # a token such as 1984 is several words
        logits = self.logits([word for _, words in worded for word in words])
        marks = choose_marks(logits[lasts], ends=True)
        written = self.written([parts[i] for i, _ in worded], marks, logits[np.append(0, lasts[:-1] + 1)], True)
        for (i, _), token in zip(worded, written, strict=True):
            parts[i] = token
        return "".join(parts)


def choose_marks(logits: np.ndarray, ends: bool, pauses: np.ndarray | None = None) -> list[int]:
    """`pauses` are the seconds after each word. If the text `ends`, so does its last sentence."""
    scores = logits[:, : len(Mark)].astype(np.float64)
    if pauses is not None:
        for mark in (Mark.COMMA, Mark.PERIOD, Mark.QUESTION):
            scores[:, mark] += np.interp(pauses, PAUSES, PAUSE_EVIDENCE[min(mark, Mark.PERIOD)])
    if ends:
        scores[-1, : Mark.PERIOD] = -np.inf
    unmarked = np.exp(scores[:, Mark.NONE] - np.logaddexp.reduce(scores, 1))
    return list(np.where(1 - unmarked < MARK_THRESHOLD, Mark.NONE, 1 + scores[:, 1:].argmax(1)).tolist())
