"""Text normalization and alphabets."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from operator import eq

from deepspeech.english import COMMON_WORDS, spell_out
from deepspeech.errors import InputError

AUTO, ENGLISH = "auto", "en"
LANGUAGE_CODE = re.compile("[a-z]{2}|und|yue")
DIGIT = re.compile(r"[\d²³¹¼-¾⁰-₉⅐-⅞①-⒛]")
# Languages written without spaces between words, and their scripts. Japanese comes first, as it has Han characters too.
UNSPACED = {"ja": "\u3040-\u30ff", "zh": "\u3400-\u9fff", "th": "\u0e00-\u0e7f", "lo": "\u0e80-\u0eff"}
UNSPACED |= {"km": "\u1780-\u17ff", "my": "\u1000-\u109f", "yue": "\u3400-\u9fff"}
DOTLESS_I = ("tr", "az")  # languages in which I lowers to a dotless i
LONGEST_WORD = 30  # characters
BLANK = ""
SPACE = " "
APOSTROPHES = "'’‘ʼ`´"
JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indic scripts
FORMULA_STARTS = ("=", "+", "-", "@", '"')
TAG = re.compile(r"</?\w+>|\[\w+\]")  # not spoken: [noise], <unk>, and the <s> that other toolkits want
INNER = f"['{JOINERS}]"  # these mean something only inside a word
LOOSE = re.compile(rf"{INNER}(?:(?<!\S.){INNER}*|{INNER}{{0,9}}(?!\S))")


class _Replacements(dict[int, str]):
    """A table for `str.translate` that classifies each character when it is first seen."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in APOSTROPHES:
            self[code] = "'"
        elif "\ufe00" <= character <= "\ufe0f":  # marks that only choose a glyph, as for emoji
            self[code] = ""
        elif category[0] in "LMN" or character in JOINERS + "\n":
            self[code] = character
        elif category == "Cf" and character != "\u200b":  # soft hyphens, direction marks, byte-order marks
            self[code] = ""
        else:
            self[code] = SPACE
        return self[code]


_REPLACEMENTS = _Replacements()


def normalize_lines(text: str, language: str | None = None) -> str:
    """`normalize` for many lines at once. Line breaks and runs of spaces stay."""
    if "<" in text or "[" in text:
        text = TAG.sub(SPACE, text)
    if language == ENGLISH:
        text = spell_out(text)
    elif language in DOTLESS_I:
        text = unicodedata.normalize("NFC", text).replace("I", "ı")
    lowered = unicodedata.normalize("NFC", text.replace("İ", "i").lower())
    return LOOSE.sub(SPACE, lowered.translate(_REPLACEMENTS))


def normalize(text: str, language: str | None = None) -> str:
    """Lower case, composed, with no punctuation but apostrophes inside words.

    Letters, marks and digits stay, except that numbers are spelled out where `language` is "en".
    """
    return SPACE.join(normalize_lines(text, language).split())


def choose_language(language: str, sample: Iterable[str]) -> str | None:
    """`language` itself, or for "auto", the one that the sample is plainly in, of those that have rules here."""
    if language != AUTO:
        code = re.split("[-_]", language.lower())[0]
        if not LANGUAGE_CODE.fullmatch(code):
            raise InputError(
                f"the language must be a two-letter code such as en, or und for any other, not {language!r}"
            )
        return code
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


def check_labels(labels: Sequence[str]) -> None:
    if not all(isinstance(label, str) for label in labels) or list(labels).count(BLANK) != 1:
        raise InputError('labels must be strings, with exactly one "" for the CTC blank')
    if re.search("[\ud800-\udfff]", "".join(labels)):
        raise InputError("labels must be whole Unicode characters")
    if list(labels).count(SPACE) > 1:
        raise InputError('labels must have at most one " "')


def spell(text: str, labels: Sequence[str]) -> list[int]:
    """The label indices of normalized text, whichever case the labels are in."""
    index = {label.lower(): i for i, label in enumerate(labels)} | {label: i for i, label in enumerate(labels)}
    if SPACE not in index:
        text = text.replace(SPACE, "")
    try:
        return [index[character] for character in text]
    except KeyError as error:
        word = next(word for word in text.split() if error.args[0] in word)
        raise InputError(f"the model's alphabet has no {error.args[0]!r}, as in {word[:40]!r}") from None


def frames_needed(target: Sequence[object]) -> int:
    """CTC spends a frame on each label, and one more between two that are the same."""
    return len(target) + sum(map(eq, target, target[1:]))


def as_cell(text: str) -> str:
    """Text that stays one cell of a tab-separated table, and that no spreadsheet takes for a formula."""
    text = " ".join(text.split())
    return "'" + text if text.startswith(FORMULA_STARTS) else text
