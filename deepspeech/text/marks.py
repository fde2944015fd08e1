"""Punctuation and capitals as labels on words."""

import re
from enum import IntEnum


class Mark(IntEnum):
    """What follows a word."""

    NONE, COMMA, PERIOD, QUESTION = range(4)


class Case(IntEnum):
    """How a word is written where it does not start a sentence."""

    LOWER, TITLE, UPPER = range(3)


# The characters that count as each mark. The first is written, unless a language's text prefers another.
SIGNS = {Mark.COMMA: ",:،、，፣", Mark.PERIOD: ".!;…।॥۔։።。！", Mark.QUESTION: "?؟？\u037e፧"}
MARK_OF = {sign: mark for mark, signs in SIGNS.items() for sign in signs}
ENDING = re.compile(rf"([{''.join(MARK_OF)}])[^\w{''.join(MARK_OF)}]{{0,5}}$")  # quotes and brackets may follow it
INITIALISM = re.compile(r"\W*(?:(?:[^\W\d]\.){2,}|(?:Mrs?|Ms|Dr|St|Prof)\.)\W*")


def last_sign(token: str) -> str:
    """The punctuation that ends a written word, if any."""
    return found[1] if (found := ENDING.search(token[-6:])) else ""


def mark_after(token: str) -> Mark:
    sign = last_sign(token)
    return Mark.NONE if sign == "." and INITIALISM.fullmatch(token) else MARK_OF.get(sign, Mark.NONE)


def case_of(word: str) -> Case:
    if word == word.lower():
        return Case.LOWER
    return Case.UPPER if word.isupper() and sum(map(str.isalpha, word)) > 1 else Case.TITLE
