"""The file in which a user declares an alphabet."""

import json
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from deepspeech.errors import InputError
from deepspeech.files import read_lines
from deepspeech.text import APOSTROPHES, BLANK, JOINERS, SPACE, normalize

SEPARATORS = ',;|"/'  # an alphabet lists each character once, so these are layout where they recur beside others
SPECIAL_TOKEN = re.compile(r"</?\w{1,10}>|\[\w{2,10}\]")  # other toolkits' <unk> and [PAD]
RANGE = re.compile(r"(?<!\S)([^\W_])-([^\W_])(?![^\s,])")


def read_alphabet(path: Path) -> list[str]:
    """The labels for a file of characters, in any layout, with # comments. The blank and the space are implied."""
    text = "".join(line for line in read_lines(path) if not line.startswith("#"))
    characters = set(unicodedata.normalize("NFC", _listed(text).replace("İ", "i").lower()))
    # One apostrophe stands for all its look-alikes. Several are different letters, except the typographer's.
    apostrophes = {"'" if mark in "’‘" else mark for mark in characters & set(APOSTROPHES)}
    letters = {c for c in characters - set(APOSTROPHES) if unicodedata.category(c)[0] in "PS" or c in JOINERS}
    letters |= set(normalize(SPACE.join(characters - letters - set(APOSTROPHES))))
    letters |= {"'"} if len(apostrophes) == 1 else apostrophes
    if not any(map(str.isalnum, letters)):
        raise InputError(f"{path}: the alphabet has no letters")
    return [BLANK, *sorted({SPACE, *letters})]


def _listed(text: str) -> str:
    """The characters, less those of the layout."""
    with suppress(ValueError, RecursionError):
        if isinstance(labels := json.loads(text), list | dict):  # there, _ is the blank and | the space
            return SPECIAL_TOKEN.sub(SPACE, SPACE.join(str(label) for label in labels if label not in ("_", "|")))
    text = SPECIAL_TOKEN.sub(SPACE, text).replace("\\#", "#").strip()
    if text[:1] + text[-1:] in ("[]", "{}", "()"):
        text = text[1:-1]
    for separator in SEPARATORS:
        if sum(line.count(separator) for line in text.split("\n") if line.strip(separator + SPACE)) > 1:
            text = text.replace(separator, SPACE)
    return RANGE.sub(lambda match: "".join(map(chr, range(ord(match[1]), ord(match[2]) + 1))) or match[0], text)
