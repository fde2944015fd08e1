"""Reading English number words. A reader takes words and a place, and gives what it found and where that ends."""

from collections.abc import Sequence
from typing import NamedTuple

SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
VALUES = {word: i for i, word in enumerate([*SMALL.split(), "seventeen", "eighteen", "nineteen"])}
VALUES |= {word: 10 * i for i, word in enumerate(TENS.split(), 2)}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
DIGITS = {word: str(value) for word, value in VALUES.items() if value < 10} | {"oh": "0"}
REPEATS = {"double": 2, "triple": 3}
IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
IRREGULAR |= {"twelve": "twelfth"}
ORDINALS = {
    IRREGULAR.get(word) or (f"{word[:-1]}ieth" if word.endswith("y") else f"{word}th"): word
    for word in (*VALUES, "hundred", *SCALES)
}
DECADES = {f"{word[:-1]}ies": VALUES[word] for word in TENS.split()} | {"tens": 10, "hundreds": 0}
Words = Sequence[str]


class Number(NamedTuple):
    value: int
    stop: int
    is_ordinal: bool = False


def at(words: Words, place: int) -> str:
    return words[place] if 0 <= place < len(words) else ""


def cardinal(words: Words, start: int) -> Number | None:
    """The longest number that starts there. An ordinal ends it."""
    total, largest, found, place = 0, 10**15, None, start
    while group := _hundreds(words, place, is_first=not found):
        scale = 0 if group.is_ordinal else SCALES.get(_stem(at(words, group.stop)), 0)
        if found and (not 0 < group.value < 1000 or scale >= largest):  # as in "two thousand and three thousand"
            break
        if not scale or not 0 < group.value < 1000:
            return group._replace(value=total + group.value)
        total, largest = total + group.value * scale, scale
        found = Number(total, group.stop + 1, words[group.stop] in ORDINALS)
        if found.is_ordinal:
            break
        place = found.stop + (at(words, found.stop) == "and")
    return found


def under_hundred(words: Words, start: int) -> Number | None:
    if (value := VALUES.get(_stem(word := at(words, start)))) is None:
        return None
    if value >= 20 and word not in ORDINALS and 0 < (units := VALUES.get(_stem(at(words, start + 1)), 0)) < 10:
        return Number(value + units, start + 2, words[start + 1] in ORDINALS)
    return Number(value, start + 1, word in ORDINALS)


def two_figures(words: Words, start: int) -> Number | None:
    """The second half of a year or a time: "eighty four" or "oh five"."""
    if at(words, start) in ("oh", "o"):
        return Number(value, start + 2) if 0 < (value := VALUES.get(at(words, start + 1), 0)) < 10 else None
    found = under_hundred(words, start)
    if found and found.is_ordinal and found.stop > start + 1:  # as in "twenty twenty first quarter"
        return Number(found.value // 10 * 10, start + 1)
    return found if found and found.value >= 10 and not found.is_ordinal else None


def digit_string(words: Words, start: int) -> tuple[str, int]:
    digits, place = list[str](), start
    while True:
        repeats = REPEATS.get(at(words, place), 1)
        if (digit := DIGITS.get(at(words, place + (repeats > 1)))) is None:
            return "".join(digits), place
        digits.append(digit * repeats)
        place += 1 + (repeats > 1)


def _hundreds(words: Words, start: int, is_first: bool) -> Number | None:
    is_one = is_first and at(words, start) == "a" and at(words, start + 1) in ("hundred", *SCALES)
    head = Number(1, start + 1) if is_one else under_hundred(words, start)
    if not head or head.is_ordinal or not head.value or _stem(at(words, head.stop)) != "hundred":
        return head
    hundreds = Number(100 * head.value, head.stop + 1, words[head.stop] in ORDINALS)
    rest = under_hundred(words, hundreds.stop + (at(words, hundreds.stop) == "and"))
    if hundreds.is_ordinal or not rest or not rest.value or at(words, rest.stop) == "hundred":
        return hundreds
    return rest._replace(value=hundreds.value + rest.value)


def _stem(word: str) -> str:
    return ORDINALS.get(word, word)
