"""A network's labels: how text becomes them, and where its words end."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from deepspeech.errors import InputError
from deepspeech.text import BLANK, JOINERS, LONGEST_WORD, SPACE

WORD_START = "▁"  # as SentencePiece writes the space that opens a word piece
CHARACTER = re.compile(rf"\S['{JOINERS}]*")  # with the marks that mean nothing alone


class Alphabet(tuple[str, ...]):
    """The labels, in the order of the network's outputs. One can be longer than a character, as a word piece is."""

    def __init__(self, labels: Iterable[str]) -> None:
        if not all(isinstance(label, str) for label in self) or self.count(BLANK) != 1:
            raise InputError('labels must be strings, with exactly one "" for the CTC blank')
        if re.search("[\ud800-\udfff]", "".join(self)):
            raise InputError("labels must be whole Unicode characters")
        if self.count(SPACE) > 1:
            raise InputError('labels must have at most one " "')
        self.blank = self.index(BLANK)
        self.has_pieces = SPACE not in self and any(label.startswith(WORD_START) for label in self)
        self.spellings = tuple(x.replace(WORD_START, SPACE) for x in self) if self.has_pieces else tuple(self)
        self.space = self.spellings.index(SPACE) if SPACE in self.spellings else None
        self.has_words = self.has_pieces or self.space is not None  # or else each character counts as a word
        self.separator = SPACE if self.has_words else ""

    @staticmethod
    def of(labels: Sequence[str]) -> "Alphabet":
        return labels if isinstance(labels, Alphabet) else Alphabet(labels)

    @cached_property
    def is_letter(self) -> list[bool]:
        return [label not in (BLANK, SPACE) for label in self.spellings]

    @cached_property
    def characters(self) -> frozenset[str]:
        return frozenset("".join(self.spellings))

    @cached_property
    def letters(self) -> "Alphabet":
        """What language models and hot words are spelled in: the characters of word pieces, or else these labels."""
        return Alphabet([BLANK, *sorted(self.characters)]) if self.has_pieces else self

    @cached_property
    def case_matters(self) -> bool:
        """As in Buckwalter's Arabic, where s and S are two letters."""
        return len({label.lower() for label in self}) < len(set(self))

    def encode(self, text: str) -> list[int]:
        """The longest labels that spell normalized text, whichever case they are in."""
        if self.has_pieces:
            self.letters.encode(text)
            return [label for word in text.split() for label in self._pieces(SPACE + word)]
        parts = self._label.findall(text if self.has_words else text.replace(SPACE, ""))
        try:
            return [self._numbers[part] for part in parts]
        except KeyError as error:
            word = next(word for word in text.split() if error.args[0] in word)
            raise InputError(f"the model's alphabet has no {error.args[0]!r}, as in {word[:40]!r}") from None

    def _pieces(self, word: str) -> list[int]:
        """The likeliest split, if pieces are as common as their rank suggests. Vocabularies list them in that order."""
        best: list[tuple[float, list[int]]] = [(0.0, [])]
        for stop in range(1, len(word) + 1):
            known = ((best[i], self._numbers.get(word[i:stop])) for i in range(max(stop - LONGEST_WORD, 0), stop))
            splits = [(cost + math.log(7 * (x + 10)), [*labels, x]) for (cost, labels), x in known if x is not None]
            best.append(min(splits, default=(math.inf, [])))
        if best[-1][0] == math.inf:
            raise InputError(f"the model's word pieces cannot spell {word.strip()[:40]!r}")
        return best[-1][1]

    def encode_roughly(self, text: str) -> list[int]:
        """`encode`, with the blank for each character that the alphabet lacks."""
        return [self._numbers.get(part, self.blank) for part in self._label.findall(text)]

    def split(self, text: str) -> list[str]:
        return text.split() if self.has_words else CHARACTER.findall(text)

    def join(self, words: Iterable[str]) -> str:
        return self.separator.join(words)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        numbers = {label: i for i, label in enumerate(self.spellings)}
        return {label.lower(): i for label, i in numbers.items()} | numbers

    @cached_property
    def _label(self) -> re.Pattern[str]:
        pieces = sorted((label for label in self._numbers if len(label) > 1), key=len, reverse=True)
        return re.compile("|".join([*map(re.escape, pieces), "."]), re.DOTALL)
