"""Spoken English numbers as people write them: the inverse of `english.spell_out`.

Numbers under ten stay words unless they have a unit's sign or a month, and so does whatever is ambiguous.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from deepspeech.text.english import BEFORE_YEAR, COUNT, MONTHS, RECENT_YEARS
from deepspeech.text.spoken_numbers import (
    DECADES,
    DIGITS,
    ORDINALS,
    REPEATS,
    SCALES,
    VALUES,
    Number,
    Words,
    at,
    cardinal,
    digit_string,
    two_figures,
    under_hundred,
)

SIGNS = {"dollar": "$", "dollars": "$", "euro": "€", "euros": "€", "yen": "¥", "rupee": "₹", "rupees": "₹"}
UNITS = {("percent",): "%", ("per", "cent"): "%"}
UNITS |= {(x, scale): f"°{scale[0].upper()}" for x in ("degree", "degrees") for scale in ("celsius", "fahrenheit")}
LARGE = ("million", "billion", "trillion")  # these stay words after their digits
STARTS = {*VALUES, *ORDINALS, *REPEATS, "oh", "a", "point", "minus"}
LABELS = {"room", "flight", "page", "number", "route", "highway", "apartment", "suite", "gate", "extension", "section"}
BEFORE_TIME = {"at", "by", "until", "till", "around", "about", "before", "after", "it's", "from", "since", "is", "was"}
BEFORE_PRONOUN = {"no", "any", "some", "every", "each", "this", "that", "which", "the"}  # as in "no one"
MEASURES = {"second", "minute", "hour", "day", "week", "month", "year", "foot", "inch", "mile", "pound", "metre"}
MULTIPLIERS, RANGES = {"hundred", *SCALES}, ("or", "to", "and")
NUMBER_WORDS, QUANTIFIERS = {*VALUES, *MULTIPLIERS}, {"half", "quarter", "couple", "several", "few", "dollar"}
COUNTING = "0123456789876543210"
TELEPHONE_DIGITS = 7
MINUTES, HOURS = 60, 24
LONGEST = 40  # words in a number, but for a string of digits


class Numeral(NamedTuple):
    text: str
    start: int  # the words that it stands for
    stop: int


class Reading(NamedTuple):
    text: str  # empty where the words are to stay
    stop: int


def numerals(tokens: Sequence[str]) -> Iterator[Numeral]:
    """The numbers among words that may have capitals, and a mark after them. The last word's mark is kept."""
    return (found for found in _readings(tokens) if not _is_doubtful(found, tokens))


def _is_doubtful(found: Numeral, tokens: Sequence[str]) -> bool:
    """Whether the words around a number could be part of it, as in "half a million" or "two or three hundred"."""
    before = [token.lower() for token in tokens[max(found.start - 2, 0) : found.start]]
    own, after = (
        " ".join(x).lower().split() for x in (tokens[found.start : found.stop], tokens[found.stop : found.stop + 4])
    )
    last, is_open = _last(before), own[-1][-1].isalpha()
    following = [word.rstrip(",.?") for word in after] if is_open else []
    if last in NUMBER_WORDS | QUANTIFIERS or (at(following, 0) in NUMBER_WORDS and own[-1] not in ORDINALS):
        return True
    has_scale = not MULTIPLIERS.isdisjoint(word.rstrip(",.?") for word in own)
    if last in RANGES and at(before, len(before) - 2) in (VALUES if has_scale or found.text[0] in "$€£¥₹" else ()):
        return True
    if last == "and" and at(before, len(before) - 2) == "hundred" and not has_scale:
        return True
    return (
        not has_scale
        and at(following, 0) in RANGES
        and at(following, 1) in VALUES
        and not MULTIPLIERS.isdisjoint(following)
    )


def _readings(tokens: Sequence[str]) -> Iterator[Numeral]:
    bare = [token.rstrip(",.?") for token in tokens]
    words, start = [word.lower() for word in bare], 0
    while start < len(words):
        reading = None
        if words[start] in STARTS:
            marked = (i + 1 for i in range(start, min(start + LONGEST, len(words))) if bare[i] != tokens[i])
            clause, before = words[start : next(marked, start + LONGEST)], tokens[max(start - 3, 0) : start]
            if reading := _digits(words, start, len(clause), before):
                reading = reading._replace(stop=reading.stop - start)
            else:
                reading = _signed(clause, before)
        stop = start + (reading.stop if reading else 1)
        if reading and reading.text:
            mark = tokens[stop - 1][len(bare[stop - 1]) :]
            yield Numeral(reading.text + ("" if reading.text[-1] == mark else mark), start, stop)
        start = stop


def _digits(words: Words, start: int, clause: int, before: Words) -> Reading | None:
    """Three or more in a row. In a string as long as a telephone number, marks are only the speaker's pauses."""
    digits, stop = digit_string(words, start)
    if len(digits) < TELEPHONE_DIGITS and stop > start + clause:
        digits, stop = digit_string(words[start : start + clause], 0)
        stop += start
    spoken = words[start:stop]
    if len(digits) < 3 or set(spoken) == {"oh"} or at(words, stop) in ("hundred", *SCALES):
        return None
    if len(digits) == 3 and (spoken[0] == "oh" or _is_pronoun(spoken, before)):
        return None
    if digits in COUNTING and digits[0] != "0":
        return Reading("", stop)
    is_time = len(digits) == 3 and spoken[1] == "oh" and "0" not in (digits[0], digits[2])
    return None if is_time else Reading(digits, stop)


def _is_pronoun(words: Words, before: Words) -> bool:
    return words[0] == "one" and _last(before) in BEFORE_PRONOUN


def _last(before: Words) -> str:
    return at(before, len(before) - 1).lower()


def _signed(words: Words, before: Words) -> Reading | None:
    if words[0] != "minus":
        return _paired(words, before) or _amount(words, before)
    subtracts = _last(before) in (*VALUES, "hundred", *SCALES, "or", "plus")
    amount = None if subtracts else _amount(words[1:], [], in_digits=True)
    return Reading(f"-{amount.text}", amount.stop + 1) if amount and amount.text else None


def _paired(words: Words, before: Words) -> Reading | None:
    """Years, times and other numbers that are said in two halves."""
    first = under_hundred(words, 0)
    if not first or first.is_ordinal or not first.value:
        return None
    if (decade := DECADES.get(following := at(words, first.stop))) is not None and 11 <= first.value <= 20:
        return Reading(f"{first.value}{decade:02}s", first.stop + 1)
    if (first.value, following) == (2, "thousands"):
        return Reading("2000s", 2)
    if first.value <= 12 and (hour := _with_meridiem(str(first.value), words, first.stop)):
        return hour
    if following == "o'clock":
        return Reading(str(first.value), first.stop)
    if not (second := two_figures(words, first.stop)) or _is_pronoun(words, before):
        return None
    rest = words[second.stop :]
    if at(rest, 0) in ("hundred", *SCALES, *SIGNS, "point") or _unit(rest, 0):
        return None
    joined, counts = f"{first.value}{second.value:02}", _counts(at(rest, 0))
    if _last(before) in LABELS:
        return Reading(joined, second.stop)
    if first.value >= 10 and BEFORE_YEAR.search(f"{' '.join(before)} ".lower()) and first.value <= 20:
        return Reading(joined, second.stop) if not counts or int(joined) in RECENT_YEARS else None
    time = f"{first.value}:{second.value:02}" if first.value < HOURS and second.value < MINUTES else ""
    if time and (with_meridiem := _with_meridiem(time, words, second.stop)):
        return with_meridiem
    is_cued = _last(before) in BEFORE_TIME or (second.value < 10 and not _last(before)[-1:].isalpha())
    if time and not counts and ((first.value <= 12 and is_cued) or _last(before) == "at"):
        return Reading(time, second.stop)
    if first.value < 10 and second.value < 10:  # as in "a four oh four error"
        return Reading(joined, second.stop)
    is_rough = at(rest, 0).removesuffix("s") in {*MEASURES, "people", "time"} - {"year"} or at(rest, 0) == "years"
    if (int(joined) in RECENT_YEARS and not is_rough) or (
        12 < first.value <= 20 and not counts and at(rest, 0) not in VALUES
    ):
        return Reading(joined, second.stop)
    return None if first.value < 10 and counts else Reading("", second.stop)  # 999 or 9.99? 10, 15 or 1015?


def _counts(word: str) -> bool:
    return word in MEASURES or bool(COUNT.match(word))


def _with_meridiem(time: str, words: Words, place: int) -> Reading | None:
    if at(words, place) in ("a", "p") and at(words, place + 1) == "m":
        return Reading(f"{time} {words[place]}.m.", place + 2)
    return Reading(time, place) if at(words, place) == "pm" else None


def _amount(words: Words, before: Words, in_digits: bool = False) -> Reading | None:
    number = cardinal(words, 0)
    if number and number.is_ordinal:
        return _ordinal(number, words, before)
    whole = number.stop if number else 0
    if number and (rest := cardinal(words, whole)) and words[whole - 1] in SCALES and rest.value > number.value:
        return Reading("", rest.stop)  # as in "two thousand five hundred million"
    decimals, stop = _decimals(words, whole)
    if (_last(before), *words[:2]) == ("at", "one", "point") and not _has_unit(words, stop):
        return None
    if not number and (not decimals or not _has_unit(words, stop) or _last(before) in BEFORE_PRONOUN):
        return None
    text = f"{number.value:,}{decimals}" if number else f"0{decimals}"
    if decimals and at(words, stop) in SCALES:
        text, stop = f"{text} {words[stop]}", stop + 1
    elif number and not decimals and (scale := words[stop - 1]) in LARGE and number.value < 1000 * SCALES[scale]:
        text = f"{number.value // SCALES[scale]} {scale}"
    if with_unit := _money(text, words, stop) or _with_unit(text, words, stop):
        return with_unit
    if decimals or not number:
        return Reading(text, stop)
    if (words[0] == "a" and stop == 2) or (number.value > 10**6 and 0 < number.value % 10**6 < 100):
        return Reading("", stop)
    if number.value < 10:
        is_date = _is_month(before) and number.value > 1 and not COUNT.match(at(words, stop))
        return Reading(text if in_digits or is_date or _last(before) in LABELS - {"number"} else "", stop)
    is_range = at(words, stop) in ("and", "to", "or") and at(words, stop + 2) in SCALES
    is_year = number.value in RECENT_YEARS and not COUNT.match(at(words, stop)) and not is_range
    is_bare = is_year or (number.value < 10_000 and (words[1:2] == ["hundred"] or _last(before) in LABELS))
    return Reading(text.replace(",", "") if is_bare else text, stop)


def _ordinal(number: Number, words: Words, before: Words) -> Reading:
    value, is_after_one = number.value, _last(before) in ("a", "an", "one")
    if words[number.stop - 1] == "second" and value > 2 and is_after_one:  # a thirty second delay
        return Reading(str(value - 2), number.stop - 1)
    if words[number.stop - 1] == "second" and value > 100 and _last(before) != "the":
        return Reading("", number.stop)
    is_fraction = is_after_one or (number.stop == 2 and words[0] in ("a", "one") and _last(before) != "the")
    if is_fraction or (value < 10 and not _is_month(before)):
        return Reading("", number.stop)
    ending = "th" if value % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(value % 10, "th")
    return Reading(f"{value:,}{ending}", number.stop)


def _is_month(before: Words) -> bool:
    """The verbs "may" and "march" are told from the months by their capitals."""
    return _last(before) in MONTHS and (_last(before) not in ("may", "march") or before[-1].istitle())


def _decimals(words: Words, start: int) -> tuple[str, int]:
    """Each point, with its digits. A version has several."""
    text = ""
    while at(words, start) == "point":
        if at(words, start + 1) in DIGITS:
            digits, stop = digit_string(words, start + 1)
        elif pair := two_figures(words, start + 1):
            digits, stop = str(pair.value), pair.stop
        else:
            break
        text, start = f"{text}.{digits}", stop
    return text, start


def _unit(words: Words, place: int) -> tuple[str, ...] | None:
    return next((unit for unit in UNITS if tuple(words[place : place + len(unit)]) == unit), None)


def _has_unit(words: Words, place: int) -> bool:
    return bool(_unit(words, place)) or at(words, place) in (*SCALES, *SIGNS)


def _with_unit(text: str, words: Words, place: int) -> Reading | None:
    return Reading(text + UNITS[unit], place + len(unit)) if (unit := _unit(words, place)) else None


def _money(text: str, words: Words, place: int) -> Reading | None:
    """Pounds are also a weight, so they get their sign only with pence or in millions."""
    unit, is_plain = at(words, place), bool(re.fullmatch("[0-9,]+", text))
    sign, change = SIGNS.get(unit), under_hundred(words, place + 1 + (at(words, place + 1) == "and"))
    if unit in ("pound", "pounds") and text.endswith(LARGE):
        sign = "£"
    if is_plain and change and change.value and not change.is_ordinal:
        small = at(words, change.stop)
        own, is_named = "£" if unit in ("pound", "pounds") else sign, small in ("cent", "cents", "penny", "pence")
        is_implied = words[place + 1] != "and" and change.value >= 10 and not _counts(small)
        if own in ("$", "€", "£") and (is_named or is_implied):
            return Reading(f"{own}{text}.{change.value:02}", change.stop + is_named)
    return Reading(sign + text, place + 1) if sign else None
