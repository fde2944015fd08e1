"""A network's labels: how text becomes them, and where its words end."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from deepspeech.errors import InputError
from deepspeech.text import BLANK, JOINERS, SPACE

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
        self.space = self.index(SPACE) if SPACE in self else None
        self.has_words = self.space is not None  # or else each character counts as a word
        self.separator = SPACE if self.has_words else ""

    @staticmethod
    def of(labels: Sequence[str]) -> "Alphabet":
        return labels if isinstance(labels, Alphabet) else Alphabet(labels)

    @cached_property
    def is_letter(self) -> list[bool]:
        return [label not in (BLANK, SPACE) for label in self]

    @cached_property
    def characters(self) -> frozenset[str]:
        return frozenset("".join(self))

    @cached_property
    def case_matters(self) -> bool:
        """As in Buckwalter's Arabic, where s and S are two letters."""
        return len({label.lower() for label in self}) < len(set(self))

    def encode(self, text: str) -> list[int]:
        """The longest labels that spell normalized text, whichever case they are in."""
        parts = self._label.findall(text if self.has_words else text.replace(SPACE, ""))
        try:
            return [self._numbers[part] for part in parts]
        except KeyError as error:
            word = next(word for word in text.split() if error.args[0] in word)
            raise InputError(f"the model's alphabet has no {error.args[0]!r}, as in {word[:40]!r}") from None

    def encode_roughly(self, text: str) -> list[int]:
        """`encode`, with the blank for each character that the alphabet lacks."""
        return [self._numbers.get(part, self.blank) for part in self._label.findall(text)]

    def split(self, text: str) -> list[str]:
        return text.split() if self.has_words else CHARACTER.findall(text)

    def join(self, words: Iterable[str]) -> str:
        return self.separator.join(words)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label.lower(): i for i, label in enumerate(self)} | {label: i for i, label in enumerate(self)}

    @cached_property
    def _label(self) -> re.Pattern[str]:
        pieces = sorted((label for label in self._numbers if len(label) > 1), key=len, reverse=True)
        return re.compile("|".join([*map(re.escape, pieces), "."]), re.DOTALL)
