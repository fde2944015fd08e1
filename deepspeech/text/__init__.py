"""Text normalization and alphabets."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import eq

from deepspeech.errors import InputError
from deepspeech.text.english import COMMON_WORDS, spell_out
from deepspeech.text.markup import without_markup

# A language is a code, or None where it is not known. AUTO is only ever a request to tell it from the text.
AUTO, ENGLISH, NO_RULES = "auto", "en", "und"
LANGUAGE_CODE = re.compile("[a-z]{2,3}")
# ISO 639's three-letter codes of the languages that have rules here.
SHORT_CODES = {"eng": "en", "jpn": "ja", "zho": "zh", "chi": "zh", "cmn": "zh", "tha": "th", "lao": "lo", "khm": "km"}
SHORT_CODES |= {"mya": "my", "bur": "my", "tur": "tr", "aze": "az", "azj": "az", "fin": "fi", "swe": "sv"}
DIGIT = re.compile(r"[\d²³¹¼-¾⁰-₉⅐-⅞①-⒛]")
# Languages written without spaces between words, and their scripts. Japanese comes first, as it has Han characters too.
UNSPACED = {"ja": "\u3040-\u30ff", "zh": "\u3400-\u9fff", "th": "\u0e00-\u0e7f", "lo": "\u0e80-\u0eff"}
UNSPACED |= {"km": "\u1780-\u17ff", "my": "\u1000-\u109f", "yue": "\u3400-\u9fff"}
DOTLESS_I = ("tr", "az")  # languages in which I lowers to a dotless i
INNER_COLON = ("fi", "sv")  # languages that join an ending to an abbreviation with a colon, as in EU:n
OUTER_COLON = re.compile(r":(?:(?<!\w:)|(?![a-zåäö]))")
LONGEST_WORD = 30  # characters
BLANK = ""
SPACE = " "
APOSTROPHES = "'’‘ʼ`´′＇՚᾽᾿"
JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indic scripts
FORMULA_STARTS = ("=", "+", "-", "@", '"')
# Spelling that Unicode does not class as letters: tone letters and other modifiers, and Burmese and Sindhi words.
LETTER_LIKE = re.compile(
    "[\u02d4-\u02d7\u02de\u02e5-\u02ff\ua700-\ua721\ua789\ua78a\u104c-\u104f\u109e\u109f\u06fd\u06fe]"
)
# Marks that only choose a glyph, as for emoji, and Armenian's punctuation, which is written over a word's vowel.
SILENT = re.compile("[\ufe00-\ufe0f\u055b\u055c\u055e\u055f]")
LATIN, HEBREW, TIBETAN = "[a-zß-öø-ɏ]", "[\u0591-\u05bd\u05bf-\u05c7א-ת]", "[\u0f40-\u0fbc]"
# Punctuation that is spelling between certain letters: the mark, and where it is not.
WORD_MARKS = {
    mark: re.compile(f"{mark}(?:(?<!{before}.)|(?!{after}))")
    for mark, before, after in [("·", LATIN, LATIN), ("״", HEBREW, HEBREW), ("׳", HEBREW, ""), ("་", TIBETAN, TIBETAN)]
}
# Other ways to type those, and Japanese voicing marks that stand apart: the character, where, and the usual form.
VARIANTS = [
    ("ŀ", re.compile("ŀ"), "l·"),
    *((dot, re.compile(f"{dot}(?<=l.)(?=l)"), "·") for dot in "•∙⋅‧"),
    ('"', re.compile(f'"(?<={HEBREW}.)(?={HEBREW}(?!{HEBREW}{{3}}))'), "״"),
    ("゛", re.compile("゛"), "\u3099"),
    ("゜", re.compile("゜"), "\u309a"),
]


class _Replacements(dict[int, str]):
    """A table for `str.translate` that classifies each character when it is first seen."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in APOSTROPHES:
            self[code] = "'"
        elif SILENT.match(character):
            self[code] = ""
        elif category[0] in "LMN" or character in (*JOINERS, *WORD_MARKS, "\n") or LETTER_LIKE.match(character):
            self[code] = character
        elif category == "Cf" and character != "\u200b":  # soft hyphens, direction marks, byte-order marks
            self[code] = ""
        else:
            self[code] = SPACE
        return self[code]


@lru_cache(16)
def _character_rules(symbols: str) -> tuple[_Replacements, re.Pattern[str]]:
    """What becomes of each character, and where those that mean something only inside a word are outside one."""
    inner = f"[{JOINERS}]" if "'" in symbols else f"['{JOINERS}]"
    loose = re.compile(rf"{inner}(?:(?<!\S.){inner}*|{inner}{{0,9}}(?!\S))")
    return _Replacements({ord(symbol): symbol for symbol in symbols}), loose


def normalize_lines(text: str, language: str | None = None, symbols: str = "") -> str:
    """`normalize` for many lines at once. Line breaks and runs of spaces stay."""
    text = without_markup(text, symbols)
    if language == ENGLISH:
        text = spell_out(text if "&" in symbols else text.replace("&", " and "))
    elif language in DOTLESS_I:
        text = unicodedata.normalize("NFC", text).replace("I", "ı")
    elif language in INNER_COLON and ":" not in symbols:
        text, symbols = OUTER_COLON.sub(SPACE, text), symbols + ":"
    text = text.replace("İ", "i").lower()
    if not text.isascii():
        for character, place, usual in VARIANTS:
            if character in text and character not in symbols:
                text = place.sub(usual, text)
        text = unicodedata.normalize("NFC", text)
        for mark, elsewhere in WORD_MARKS.items():
            if mark in text and mark not in symbols:
                text = elsewhere.sub(SPACE, text)
    replacements, loose = _character_rules(symbols)
    return loose.sub(SPACE, text.translate(replacements))


def normalize(text: str, language: str | None = None, symbols: str = "") -> str:
    """Lower case, composed, with no markup, and no punctuation but `symbols` and what belongs inside a word.

    Letters, marks and digits stay, except that numbers are spelled out where `language` is "en".
    """
    return SPACE.join(normalize_lines(text, language, symbols).split())


@lru_cache(16)
def symbols_in(labels: frozenset[str], language: str | None = None) -> str:
    """The characters of a declared alphabet that `normalize` must be told to keep.

    In English, an apostrophe at a word's edge is a quotation mark whatever the alphabet says.
    """
    changed = {label for label in labels if len(label) == 1 and normalize(label) != label.lower()}
    return "".join(sorted(changed - {SPACE, "İ", *JOINERS, "'" if language == ENGLISH else SPACE}))


def choose_language(language: str | None, sample: Iterable[str]) -> str | None:
    """`language` itself, or for "auto", the one that the sample is plainly in, of those that have rules here."""
    if language is None:
        return None
    if language != AUTO:
        code = re.split("[-_]", language.lower())[0]
        if not LANGUAGE_CODE.fullmatch(code):
            raise InputError(f"the language must be an ISO 639 code such as en or mdw, or und, not {language!r}")
        return SHORT_CODES.get(code, code)
    text = normalize(SPACE.join(sample))
    for code, script in UNSPACED.items():
        if len(re.findall(f"[{script}]", text)) > 0.25 * len(text):
            return code
    if text.count("ı") > 0.01 * len(text):
        return DOTLESS_I[0]
    words = [word for word in text.split() if not DIGIT.search(word)]
    return ENGLISH if sum(word in COMMON_WORDS for word in words) > 0.1 * len(words) else None


def alphabet_of(texts: Sequence[str], language: str | None) -> list[str]:
    """The labels for normalized texts: the blank, then each character in them.

    Single words, such as commands, get a space too: an alphabet with none means that each character is a word.
    """
    characters = {SPACE} if language not in UNSPACED and max(map(len, texts)) <= LONGEST_WORD else set()
    for text in texts:
        characters.update(text)
    return [BLANK, *sorted(characters)]


def frames_needed(target: Sequence[object]) -> int:
    """CTC spends a frame on each label, and one more between two that are the same."""
    return len(target) + sum(map(eq, target, target[1:]))


def as_cell(text: str) -> str:
    """Text that stays one cell of a tab-separated table, and that no spreadsheet takes for a formula."""
    text = " ".join(text.split())
    return "'" + text if text.startswith(FORMULA_STARTS) else text
