"""What a data set holds, in words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from deepspeech.data.checks import Rules
from deepspeech.data.sounds import Sound
from deepspeech.data.utterance import Utterance
from deepspeech.text import APOSTROPHES, DIGIT, ENGLISH
from deepspeech.text.markup import without_markup

NOT_A_LETTER = re.compile(r"[^\w\s]|_")
EDGES = (0, 1, 2, 4, 6, 8, 10, 15, 20, 30, 40)  # seconds
AS_ONE_APOSTROPHE = str.maketrans(dict.fromkeys(APOSTROPHES, "'"))
BAR = 40  # characters
REMOVED_SHOWN = 60
RARE_COUNT, RARE_SHARE, RARE_SHOWN = 10, 1e-3, 30


def summarize(
    rows: Sequence[Utterance], sounds: Sequence[Sound], problems: dict[int, str], rules: Rules
) -> Iterator[str]:
    usable = [i for i in range(len(rows)) if i not in problems]
    seconds = np.array([sounds[i].seconds for i in usable])
    speakers = {rows[i].speaker for i in usable} - {""}
    yield (
        f"{len(rows):,} rows: {len(usable):,} usable, {len(problems):,} not. "
        f"{seconds.sum() / 3600:.2f} hours, {len(speakers) or 'no named'} speakers."
    )
    if labelled := sum(bool(rows[i].labelled_by) for i in usable):
        yield f"{labelled:,} rows are model-labelled."
    if rules.language == ENGLISH and (numeric := sum(bool(DIGIT.search(rows[i].text)) for i in usable)):
        yield f"{numeric:,} rows have numbers, which are spelled out in English."
    if usable:
        yield "\nLengths"
        counts = np.bincount(np.searchsorted(EDGES, seconds, "right") - 1)
        for i, count in enumerate(counts):
            span = f"{EDGES[i]}-{EDGES[i + 1]}" if i + 1 < len(EDGES) else f"{EDGES[i]}+"
            yield f"  {span:>6} s {count:>8,} {'#' * int(np.ceil(BAR * count / counts.max()))}"
        yield from _characters([rows[i] for i in usable], rules)
    yield from _removed(rows, rules)
    if problems:
        yield "\nUnusable rows"
        yield from (f"  {rows[i].place}: {problem}" for i, problem in problems.items())


def _characters(rows: Sequence[Utterance], rules: Rules) -> Iterator[str]:
    texts = [rules.clean(row.text) for row in rows]
    counts = Counter("".join(texts))
    letters = sorted(set(counts) - {" "})
    yield f"\nAlphabet ({len(letters)}): {' '.join(letters)}"
    limit = min(RARE_COUNT, RARE_SHARE * counts.total())
    if rare := sorted((letter for letter in letters if counts[letter] <= limit), key=counts.__getitem__):
        yield f"\nRare characters ({len(rare)})"
        for letter in rare[:RARE_SHOWN]:
            place = next(row.place for row, text in zip(rows, texts, strict=True) if letter in text)
            yield f"  {letter} {unicodedata.name(letter, '')}: {counts[letter]} time(s), first at {place}"


def _removed(rows: Sequence[Utterance], rules: Rules) -> Iterator[str]:
    counts, places = Counter[str](), dict[str, str]()
    for row in rows:
        if not NOT_A_LETTER.search(row.text):
            continue
        plain = without_markup(row.text, rules.symbols)
        before, after = (
            Counter(NOT_A_LETTER.findall(unicodedata.normalize("NFC", text).translate(AS_ONE_APOSTROPHE)))
            for text in (plain, rules.normalize(row.text))
        )
        removed = before - after
        if markup := Counter(row.text.split()) - Counter(plain.split()):
            removed[" ".join(markup.elements())[:BAR]] += 1
        counts.update(removed)
        for piece in removed:
            places.setdefault(piece, row.place)
    if counts:
        yield f"\nRemoved or spelled out by normalization ({len(counts)}); an --alphabet keeps the characters in it"
        for piece, count in counts.most_common(REMOVED_SHOWN):
            name = f" {unicodedata.name(piece, '')}" if len(piece) == 1 else ""
            shown = piece if piece.isprintable() else ascii(piece)
            yield f"  {shown}{name}: {count:,} time(s), first at {places[piece]}"
