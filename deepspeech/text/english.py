"""English numbers and signs as they are spoken."""

import re
import unicodedata
from functools import lru_cache

# Frequent in English, and rare as words of other languages.
COMMON_WORDS = frozenset(
    {"the", "and", "of", "that", "with", "you", "this", "have", "they", "she", "his", "what", "were", "from", "it"}
    | {"not", "but", "had", "there", "would", "which", "your", "one", "two", "three", "four", "five", "seven", "eight"}
)
CURRENCIES = {"$": ("dollar", "cent"), "€": ("euro", "cent"), "£": ("pound", "penny")}
CURRENCIES |= {"¥": ("yen", ""), "₹": ("rupee", ""), "¢": ("cent", "")}
SIGN = f"[{''.join(CURRENCIES)}]"
SCALES = {"k": "thousand", "m": "million", "b": "billion", "t": "trillion"}  # by an abbreviation's first letter
PLURALS = {"penny": "pence", "yen": "yen", "half": "halves"}
DENOMINATORS = {"2": "half", "4": "quarter"}  # the others are ordinals
NUMBER = re.compile(
    r"(?=[0-9(]|" + SIGN + ")(?:"
    r"(?P<hour>\b[0-2]?[0-9]):(?P<minute>[0-5][0-9])(?![0-9])"
    r"|(?P<telephone>(?:(?:\b1-)?(?:\([0-9]{3}\) ?|\b[0-9]{3}-)[0-9]{3}|\b[0-9]{3}(?<!0))-[0-9]{4}\b)"
    r"|(?<![0-9/])(?:(?P<integer>[0-9]{1,3}) )?(?P<numerator>[1-7])/(?P<denominator>[23458])(?![\w/])"
    rf"|(?:(?P<currency>{SIGN}) ?)?(?P<whole>[0-9]{{1,3}}(?:,[0-9]{{3}})+(?![0-9])|[0-9]+)"
    r"(?P<fraction>(?:\.[0-9]+)*)"
    r"(?:(?P<ending>st|nd|rd|th|['’]?s)\b|(?P<percent> ?%)|(?P<degrees> ?°(?:[CF]\b)?)"
    r"|[ -]?(?P<scale>thousand|million|billion|trillion|[mbt]l?n"
    r"|(?(currency)(?:[kmbt]|mm|[mb]il)(?![-'’&])|(?-i:(?<=[0-9])[MB](?= [a-z]+s\b| people)|(?<=\.[0-9])[MB])))\b)?"
    rf"(?(currency)|(?: ?(?P<currency_after>{SIGN})(?![0-9]| [0-9]))?))",
    re.IGNORECASE,
)
MINUS = re.compile(rf"[-−](?<![^\s(].)(?<![0-9] .)(?={SIGN}?\.?[0-9])")
NUMBER_SIGN = re.compile(r"#(?<!\w#)(?=[0-9])")
BARE_POINT = re.compile(rf"\.(?:(?<!\S.)([0-9]+)|(?<={SIGN}.)(?=[0-9]))")
VULGAR_FRACTION = re.compile("[¼-¾⅓-⅘⅛-⅞]")
NUMERAL = re.compile("[0-9¼-¾⅓-⅞]")
MAX_DIGITS = 6  # a longer run with no commas is a telephone or account number

# Four digits are a year, unless the words around them make them a count.
YEARS, RECENT_YEARS = range(1100, 2100), range(1900, 2040)
CONTEXT = 40  # characters on each side
MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october"]
MONTHS += ["november", "december"]
BEFORE_YEAR = re.compile(
    rf"\b(in|since|during|year|circa|early|late|mid|fiscal|{'|'.join(MONTHS)})[ -]([0-9]{{1,2}}(st|nd|rd|th)?,? )?$"
)
BEFORE_RECENT_YEAR = re.compile(r"(\b(the|our|their|its|his|her|my|your|by|until|before|after|for)|['’]s) $")
FUNCTION_WORD = (
    r"(?:a|an|the|and|or|but|to|of|in|on|at|by|for|from|with|as|is|was|has|had|his|its|this|thus|us|he|she|it|we|they"
    r"|i|you|when|that|which|there|onwards|perhaps|always|marks|seems|looks|says|sees|[a-z]*ss)\b"
)
COUNTED = (
    rf"(?!{FUNCTION_WORD})"
    r"(?:[a-z]+s|people|men|women|children|feet|sheep|cattle|fish|staff|police|personnel|aircraft|percent|per|yen"
    r"|[kcm]?m|[km]?g|lb|ft|mph|rpm|[kKM]?Hz|[kKMGT]B|[km]?W)\b"
)
COUNT = re.compile(rf"[ -]?{COUNTED}")
COUNT_WITH_ADJECTIVE = re.compile(rf"[ -]?(?:(?!{FUNCTION_WORD})[A-Za-z]+ )?{COUNTED}")


def spell_out(text: str) -> str:
    return "\n".join(_spell_line(line) if NUMERAL.search(line) else line for line in text.split("\n"))


def _spell_line(text: str) -> str:
    text = VULGAR_FRACTION.sub(lambda match: " " + unicodedata.normalize("NFKC", match[0]).replace("⁄", "/"), text)
    text = NUMBER_SIGN.sub("number ", MINUS.sub("minus ", text))
    text = BARE_POINT.sub(lambda match: f"point {_digit_by_digit(match[1])}" if match[1] else "0.", text)
    return NUMBER.sub(_spoken, text)


def _spoken(match: re.Match[str]) -> str:
    if match["telephone"]:
        return f" {_digit_by_digit(match[0])} "
    return f" {(_time if match['hour'] else _fraction if match['numerator'] else _amount)(match)} "


@lru_cache(1 << 14)
def _say(number: int | str, kind: str = "cardinal") -> str:
    from num2words import num2words  # it loads 50 languages, and most text has no digits

    return str(num2words(int(number), to=kind)).replace(" and ", " ").replace("-", " ").replace(",", "")


def _digit_by_digit(digits: str) -> str:
    return " ".join(map(_say, filter(str.isdigit, digits)))


def _time(match: re.Match[str]) -> str:
    minute = int(match["minute"])
    return f"{_say(match['hour'])} " + ("o'clock" if not minute else ("oh " if minute < 10 else "") + _say(minute))


def _fraction(match: re.Match[str]) -> str:
    integer, numerator, denominator = match.group("integer", "numerator", "denominator")
    if numerator >= denominator:  # a score or a date
        return " ".join(map(_say, filter(None, (integer, numerator, denominator))))
    parts = _counted(_say(numerator), DENOMINATORS.get(denominator) or _say(denominator, "ordinal"))
    return f"{_say(integer)} and {parts.replace('one ', 'a ')}" if integer else parts


def _amount(match: re.Match[str]) -> str:
    whole, fraction, ending, scale = match["whole"], match["fraction"], (match["ending"] or "").lower(), match["scale"]
    unit, small_unit = CURRENCIES.get(match["currency"] or match["currency_after"], ("", ""))
    digits = whole.replace(",", "")
    if len(digits) > (15 if "," in whole or unit else MAX_DIGITS) or (digits[0] == "0" and len(digits) > 1):
        words = _digit_by_digit(digits)
    elif ending in ("st", "nd", "rd", "th") and not fraction:
        return _say(digits, "ordinal")
    else:
        is_plain = not (fraction or unit or scale or match["percent"] or match["degrees"])
        words = _say(digits, "year" if is_plain and _is_year(match) else "cardinal")
    if ending.endswith("s") and not fraction:
        return _plural(re.sub(r"^one (?=\w+$)", "", words))  # 100s are hundreds
    if small_unit and not scale and len(fraction) == len(".00"):
        return _money(_counted(words, unit), int(fraction[1:]), small_unit)
    words += "".join(f" point {_digit_by_digit(part)}" for part in fraction.split(".")[1:])
    if scale:
        words += f" {'thousand' if scale.lower() == 'thousand' else SCALES[scale[0].lower()]}"
    if match["degrees"]:
        return _counted(words, "degree") + {"c": " celsius", "f": " fahrenheit"}.get(match["degrees"][-1].lower(), "")
    if match["percent"]:
        return f"{words} percent"
    return _counted(words, unit) if unit else f"{words} {'seconds' if ending == 's' else ending}"


def _money(units: str, hundredths: int, small_unit: str) -> str:
    if not hundredths:
        return units
    change = _counted(_say(hundredths), small_unit)
    if units.startswith("zero"):
        return change
    return f"{units} {_say(hundredths) if small_unit == 'penny' else change}"


def _is_year(match: re.Match[str]) -> bool:
    if len(match["whole"]) != 4 or (number := int(match["whole"])) not in YEARS:
        return False
    before = match.string[max(match.start() - CONTEXT, 0) : match.start()].lower()
    after = match.string[match.end() : match.end() + CONTEXT]
    if match["ending"] or BEFORE_YEAR.search(before):
        return True
    if number in RECENT_YEARS:
        return bool(BEFORE_RECENT_YEAR.search(before)) or not COUNT.match(after)
    return not COUNT_WITH_ADJECTIVE.match(after.lower() if after.isupper() else after)


def _counted(number: str, noun: str) -> str:
    return f"{number} {noun if number == 'one' else _plural(noun)}"


def _plural(noun: str) -> str:
    return PLURALS.get(noun) or re.sub("y$", "ie", noun) + ("es" if noun.endswith("x") else "s")
