"""Pronouncing dictionaries, in the formats of CMUdict and of the Montreal Forced Aligner."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from deepspeech.errors import InputError
from deepspeech.files import read_text
from deepspeech.text import JOINERS

COMMENT = re.compile(r"^(;;;|#(\s|#|$)).*|\s#\s.*")
VARIANT = re.compile(r"(?<=.)\(\d+\)$")
NUMBER = re.compile(r"\d+([.,]\d+|([.,]\d+)?[eE][-+]?\d+)")
NOT_A_PHONE = re.compile(r"[,;]|\d\.\d")
CSV = re.compile(r'".+"$|.*[^\W\d][,;]\S')  # in the place of a word
RESERVED = frozenset(',;#"')
STRESSED = re.compile("[A-Z]{2}[012]")  # an ARPAbet vowel
NOT_SPEECH = {"sil", "spn"}  # the Montreal Forced Aligner's phones for silence and for noise
MAX_VARIANTS = 32
MAX_PHONES_IN_WORD = 100

Pronunciation = tuple[str, ...]
Dictionary = dict[str, list[Pronunciation]]


def read_dictionary(path: Path) -> Dictionary:
    """Each word with its variants in the file's order. Their probabilities are not kept."""
    dictionary: Dictionary = {}
    for number, line in enumerate(unicodedata.normalize("NFC", read_text(path)).split("\n"), 1):
        if "#" in line or ";" in line:
            line = COMMENT.sub("", line.strip())
        if not line.strip():
            continue
        try:
            word, phones = _entry(line)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        if phones[0] not in NOT_SPEECH and phones not in (variants := dictionary.setdefault(word, [])):
            variants.append(phones)
            if len(variants) > MAX_VARIANTS:
                raise InputError(f"{path}, line {number}: {word!r} has over {MAX_VARIANTS} pronunciations")
    if not dictionary:
        raise InputError(f"{path}: the dictionary has no words")
    return dictionary


def _entry(line: str) -> tuple[str, Pronunciation]:
    word, *fields = line.split()
    if not word.isalpha() and CSV.match(word):
        raise ValueError("this looks like CSV; put a tab or a space after the word, and no quotation marks around it")
    if "\t" in line.strip() and " " in (first := line.strip().partition("\t")[0].strip()):
        raise ValueError(f"{first[:40]!r} is not one word")
    # Probabilities stand before the phones. X-SAMPA has a phone called 1, which no tab parts from the next.
    while fields and (NUMBER.fullmatch(fields[0]) or (fields[0] in ("0", "1") and f"\t{fields[0]}\t" in line)):
        del fields[0]
    if not fields:
        raise ValueError(f"{word[:40]!r} has no phones; a line is a word, then its phones with spaces between them")
    if len(fields) > MAX_PHONES_IN_WORD:
        raise ValueError(f"{word[:40]!r} has over {MAX_PHONES_IN_WORD} phones")
    if NOT_A_PHONE.search(" ".join(fields)):
        wrong = next(filter(NOT_A_PHONE.search, fields))
        raise ValueError(f"{wrong[:40]!r} is not a phone; a line has a word, any probabilities, and one pronunciation")
    return VARIANT.sub("", word) if word[-1] == ")" else word, tuple(fields)


def normalized(dictionary: Dictionary, normalize: Callable[[str], str]) -> Dictionary:
    """With words as transcripts have them. An entry such as "a." counts only where there is no plain "a"."""
    plain: Dictionary = {}
    others: Dictionary = {}
    for word, variants in dictionary.items():
        key = word if word.isascii() and word.islower() and word.isalpha() else normalize(word)
        if key and " " not in key:
            known = (plain if len(key) == len(word) else others).setdefault(key, [])
            known += [variant for variant in variants if variant not in known][: MAX_VARIANTS - len(known)]
    return others | plain


def as_text(dictionary: Dictionary) -> str:
    """What `read_dictionary` reads back. A word with a mark that the format reserves is left to its letters."""
    words = sorted(filter(RESERVED.isdisjoint, dictionary))
    return "".join(f"{word}\t{' '.join(variant)}\n" for word in words for variant in dictionary[word])


def spelled(word: str) -> Pronunciation:
    """Letters as phones."""
    return tuple(letter for letter in word if letter not in f"'{JOINERS}")[:MAX_PHONES_IN_WORD] or (word[0],)


def unstressed(phone: str) -> str:
    """A vowel has one model, whatever its stress."""
    return phone[:-1] if STRESSED.fullmatch(phone) else phone


def phones_in(pronunciations: Iterable[Pronunciation]) -> list[str]:
    return sorted(set(map(unstressed, {phone for pronunciation in pronunciations for phone in pronunciation})))
