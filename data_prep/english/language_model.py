"""The bundled 4-gram: books, modern text, things that people dictate, and a word list for all that those lack."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from deepspeech import lm
from deepspeech.files import read_lines
from deepspeech.lm.corpus import Corpus, read_chunks, tokenize
from deepspeech.lm.formats import from_arrays
from deepspeech.lm.ngrams import SPECIAL_WORDS, START, Level, Ngrams, vocabulary
from deepspeech.text import ENGLISH, normalize, normalize_lines
from deepspeech.text.english import MONTHS

ORDER = 4
BOOK_CHARACTERS = 500_000  # from each book
FRONT_MATTER, PASSAGE_CHARACTERS = 8_000, 80_000  # what the recurrent model skips of each book, and what it reads
SIZES = {"books": 2_900_000, "modern": 1_700_000, "dictation": 40_000}  # n-grams
WEIGHTS = {"books": 0.45, "modern": 0.46, "dictation": 0.02, "words": 0.07}
LISTED_WORDS = 200_000
SHARED = 8  # a sentence that has this many tokens in a row of a held-out one is left out
WORD = re.compile(r"(?!.*(.)\1\1)[a-z]+('[a-z]+)?")
SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)(?<!\b[A-Z])[.!?]+[\"')]* +")
DIGITS = ["zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def build_language_model(books: Sequence[Path], modern: Sequence[Path], held_out: Sequence[str]) -> Ngrams:
    frequencies = _word_frequencies()
    texts = {
        "books": map(_book_sentences, books),
        "modern": read_chunks(modern),
        "dictation": ["\n".join(_dictation(list(frequencies)[:20_000], 60_000))],
    }
    models = []
    for name, chunks in texts.items():
        corpus = _without(tokenize(chunks, language=ENGLISH), held_out)
        models.append(from_arrays(lm.estimate(corpus, ORDER, [3 if name == "books" else 0], size=SIZES[name])))
    return lm.interpolate([*models, from_arrays(_unigrams(frequencies))], list(WEIGHTS.values()))


def rescoring_text(books: Sequence[Path], modern: Sequence[Path], held_out: Sequence[str]) -> Iterator[str]:
    """Normalized sentences for the recurrent model: a passage from each book, and the modern text."""
    passages = (_book_sentences(path, FRONT_MATTER, PASSAGE_CHARACTERS) for path in books)
    corpus = _without(tokenize(chain(passages, read_chunks(modern)), language=ENGLISH), held_out)
    words, starts = np.array(corpus.words, object), np.flatnonzero(corpus.tokens == START)
    for start, stop in pairwise([*starts.tolist(), len(corpus.tokens)]):
        yield " ".join(words[corpus.tokens[start + 1 : stop - 1]])


def modern_sentences(paths: Sequence[Path]) -> list[str]:
    return [line for chunk in read_chunks(paths) for line in normalize_lines(chunk, ENGLISH).splitlines()]


def _book_sentences(path: Path, start: int = 0, characters: int = BOOK_CHARACTERS) -> str:
    paragraphs = "\n".join(read_lines(path))[start : start + characters].split("\n\n")
    return "".join(SENTENCE_END.sub("\n", " ".join(paragraph.split())) + "\n" for paragraph in paragraphs)


def _word_frequencies() -> dict[str, float]:
    import wordfreq

    listed = [(word, share) for word, share in wordfreq.get_frequency_dict("en").items() if WORD.fullmatch(word)]
    return dict(sorted(listed, key=lambda entry: -entry[1])[:LISTED_WORDS])


def _unigrams(frequencies: dict[str, float]) -> Ngrams:
    words = vocabulary(frequencies)
    shares = np.array([1e-8, 1.0, 0.05, *(frequencies[word] for word in words[len(SPECIAL_WORDS) :])])
    zeros = np.zeros(len(words), np.float32)
    numbers = np.arange(len(words), dtype=np.int32)
    return Ngrams(words, [Level(zeros.astype(np.int32), numbers, np.log10(shares).astype(np.float32), zeros)])


def _dictation(words: Sequence[str], count: int) -> Iterator[str]:
    """Strings of digits, spelled words, codes, numbers and dates, which written text seldom has."""
    rng = np.random.default_rng(0)

    def number(digits: int) -> str:
        return normalize(str(rng.integers(10**digits)), ENGLISH)

    def ordinal(day: int) -> str:
        return f"{day}{'th' if day in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"

    for kind in rng.random(count):
        if kind < 0.4:
            yield " ".join(rng.choice(DIGITS, rng.choice([1, 1, 1, 2, 3, 4, 5, 7, 10])))
        elif kind < 0.7:
            yield " ".join(words[int(rng.integers(len(words)))].replace("'", ""))
        elif kind < 0.8:
            yield " ".join([*map(chr, rng.integers(ord("a"), ord("z") + 1, rng.integers(1, 6))), number(2)])
        elif kind < 0.9:
            yield number(int(rng.integers(2, 6)))
        else:
            yield f"{rng.choice(MONTHS)} {ordinal(int(rng.integers(1, 32)))}, {rng.integers(1920, 2040)}"


def _without(corpus: Corpus, held_out: Iterable[str]) -> Corpus:
    """Drop the sentences that overlap held-out ones, or that have a word which the alphabet cannot spell."""
    number_of, tokens = {word: i for i, word in enumerate(corpus.words)}, corpus.tokens
    words = [word for text in held_out for word in ("<s>", *normalize(text, ENGLISH).split(), "</s>")]
    is_bad = np.array([not (word in SPECIAL_WORDS or WORD.fullmatch(word)) for word in corpus.words])[tokens]
    held = np.unique(_run_hashes(np.array([number_of.get(word, 0) for word in words])))
    runs = _run_hashes(tokens)
    is_bad[: len(runs)] |= held[np.searchsorted(held, runs) % len(held)] == runs
    sentence = np.cumsum(tokens == START, dtype=np.int32)
    tokens = tokens[np.bincount(sentence[is_bad], minlength=sentence[-1] + 1)[sentence] == 0]
    used = np.bincount(tokens, minlength=len(corpus.words)) > 0
    used[: len(SPECIAL_WORDS)] = True
    kept = [word for word, is_used in zip(corpus.words, used, strict=True) if is_used]
    return Corpus(kept, (np.cumsum(used, dtype=np.int32) - 1)[tokens])


def _run_hashes(tokens: np.ndarray) -> np.ndarray:
    hashes = np.zeros(max(len(tokens) - SHARED + 1, 0), np.int64)
    for i in range(SHARED):
        hashes *= 1_000_003
        hashes += tokens[i : i + len(hashes)]
    return hashes
