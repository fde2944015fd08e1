"""English numbers and signs as they are spoken."""

import re

# Frequent in English, and rare as words of other languages.
COMMON_WORDS = frozenset(
    {"the", "and", "of", "that", "with", "you", "this", "have", "they", "she", "his", "what", "were", "from", "it"}
    | {"not", "but", "had", "there", "would", "which", "your", "one", "two", "three", "four", "five", "seven", "eight"}
)
CURRENCIES = {"$": ("dollar", "cent"), "€": ("euro", "cent"), "£": ("pound", "")}
NUMBER = re.compile(
    r"(?P<hour>\b[0-2]?[0-9]):(?P<minute>[0-5][0-9])(?![0-9])"
    r"|(?P<currency>[$€£])?(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.(?P<fraction>[0-9]+))?"
    r"(?P<suffix>(?:st|nd|rd|th|'?s)\b| ?%| (?:thousand|million|billion|trillion)\b)?",
    re.IGNORECASE,
)
MINUS = re.compile(r"(?<![^\s(])(?<![0-9] )[-−](?=\.?[0-9])")
BARE_POINT = re.compile(r"(?<!\S)\.([0-9]+)")
MAX_DIGITS = 6  # a longer run with no commas is a telephone or account number


def spell_out(text: str) -> str:
    text = text.replace("&", " and ")
    if not any(digit in text for digit in "0123456789"):
        return text
    text = BARE_POINT.sub(lambda match: f"point {_digit_by_digit(match[1])}", MINUS.sub("minus ", text))
    return NUMBER.sub(lambda match: f" {_time(match) if match['hour'] else _amount(match)} ", text)


def _say(number: int | str, kind: str = "cardinal") -> str:
    from num2words import num2words  # it loads 50 languages, and most text has no digits

    return str(num2words(int(number), to=kind)).replace(" and ", " ")


def _digit_by_digit(digits: str) -> str:
    return " ".join(map(_say, digits))


def _time(match: re.Match[str]) -> str:
    minute = int(match["minute"])
    return f"{_say(match['hour'])} " + ("o'clock" if not minute else ("oh " if minute < 10 else "") + _say(minute))


def _amount(match: re.Match[str]) -> str:
    whole, fraction, suffix = match["whole"], match["fraction"], (match["suffix"] or "").strip().lower()
    digits = whole.replace(",", "")
    if len(digits) > (15 if "," in whole else MAX_DIGITS) or (digits[0] == "0" and len(digits) > 1):
        words = _digit_by_digit(digits)
    elif suffix in ("st", "nd", "rd", "th") and not fraction:
        return _say(digits, "ordinal")
    else:
        is_year = len(whole) == 4 and 1100 <= int(digits) < 2100 and not (fraction or match["currency"])
        words = _say(digits, "year" if is_year else "cardinal")
    if suffix in ("s", "'s") and not fraction:
        return re.sub("y$", "ie", words) + "s"
    unit, small_unit = CURRENCIES.get(match["currency"], ("", ""))
    if unit and not suffix and fraction and len(fraction) == 2:
        cents = f" {_say(fraction)} {small_unit and _plural(small_unit, int(fraction) == 1)}" if int(fraction) else ""
        return f"{words} {_plural(unit, digits == '1')}{cents}"
    if fraction:
        words += f" point {_digit_by_digit(fraction)}"
    return f"{words} {suffix.replace('%', 'percent')} {unit and _plural(unit, words == 'one' and not suffix)}"


def _plural(noun: str, is_one: bool) -> str:
    return noun if is_one else f"{noun}s"
