"""Reading ARPA files, as KenLM, SRILM and the CMU tools write them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from deepspeech.errors import InputError
from deepspeech.lm.arpa_lines import BAD_LINE, NEW_WORD, WordIndex, parse_lines
from deepspeech.lm.ngrams import END, MAX_ORDER, START, UNKNOWN, Level, Ngrams, vocabulary

CHUNK = 1 << 24  # bytes
MAX_LINE = 1 << 16  # bytes
MAX_PREAMBLE = 10_000  # lines
MISSING_UNKNOWN = -100.0  # log10, as in KenLM
IMPOSSIBLE = -99.0  # log10
COUNT_LINE = re.compile(rb"ngram\s+(\d{1,3})\s*=\s*(\d{1,18})")
HEADING = re.compile(rb"\n[ \t]*(\\[^\n]*)\n")


def read(file: BinaryIO, path: Path) -> Ngrams:
    counts = _read_header(file, path)
    sections = _Sections(file, path)
    words, index, unigrams = _read_unigrams(b"".join(sections.until("\\2-grams:" if counts[1:] else "\\end\\")), path)
    _check_count(path, 1, counts[0], len(index.numbers))
    levels, keys = [unigrams], [unigrams.word]
    for n in range(2, len(counts) + 1):
        heading = f"\\{n + 1}-grams:" if n < len(counts) else "\\end\\"
        parts = [_parse(chunk, n, index, path) for chunk in sections.until(heading)]
        numbers, logprob, backoff = (np.concatenate(column) for column in zip(*parts, strict=True))
        del parts
        _check_count(path, n, counts[n - 1], len(numbers))
        key = _keys(numbers, keys, words, path)
        rows = key.argsort()
        keys.append(key[rows])
        if (repeated := keys[-1][1:] == keys[-1][:-1]).any():
            raise InputError(f"{path}: {_quote(words, numbers[rows[repeated.argmax()]])} is listed twice")
        context, word = (part.astype(np.int32) for part in np.divmod(keys[-1], len(words)))
        levels.append(Level(context, word, logprob[rows], backoff[rows]))
    return Ngrams(words, levels)


def _read_header(file: BinaryIO, path: Path) -> list[int]:
    # CMU's preamble mentions \data\ inside a line, and has headings of its own.
    lines = (file.readline(MAX_LINE).removeprefix(b"\xef\xbb\xbf").strip() for _ in range(MAX_PREAMBLE))
    if b"\\data\\" not in lines:
        raise InputError(f"{path}: not a language model (expected UTF-8 ARPA, a KenLM binary or `lm build` output)")
    counts: list[int] = []
    for line in filter(None, lines):
        if line == b"\\1-grams:" and counts:
            return counts
        match = COUNT_LINE.fullmatch(line)
        if not match or int(match[1]) != len(counts) + 1:
            break
        if len(counts) == MAX_ORDER:
            raise InputError(f"{path}: orders above {MAX_ORDER} are not supported")
        counts.append(int(match[2]))
    raise InputError(f"{path}: the n-gram counts after \\data\\ are cut short or damaged")


class _Sections:
    """The rest of a file, in chunks of whole lines that never span a heading."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self.file, self.path, self.pending = file, path, b"\n"

    def until(self, heading: str) -> Iterator[bytes]:
        while not (match := HEADING.search(self.pending)):
            chunk = self.file.read(CHUNK) + self.file.readline(MAX_LINE)
            if not chunk:
                raise InputError(f"{self.path}: the file is truncated: it ends before {heading}")
            yield self.pending
            self.pending = b"\n" + chunk + b"\n"
        if match[1].strip() != heading.encode():
            raise InputError(f"{self.path}: expected {heading} but found {match[1][:40].decode(errors='replace')}")
        yield self.pending[: match.start() + 1]
        self.pending = self.pending[match.end() - 1 :]


def _read_unigrams(section: bytes, path: Path) -> tuple[list[str], WordIndex, Level]:
    listed = [fields[1] for line in section.split(b"\n") if len(fields := line.split()) > 1]
    names = [word.decode() for word in listed]
    if len(set(names)) < len(names):
        seen: set[str] = set()
        raise InputError(f"{path}: {next(n for n in names if n in seen or seen.add(n))!r} is listed twice")  # type: ignore[func-returns-value]
    if "<unk>" not in names:
        names = ["<unk>" if name == "<UNK>" else name for name in names]
    words = vocabulary(names)
    number = {word: i for i, word in enumerate(words)}
    index = WordIndex.of(listed, [number[name] for name in names])
    numbers, listed_logprob, listed_backoff = _parse(section, 1, index, path)
    logprob, backoff = np.zeros((2, len(words)), np.float32)
    logprob[[UNKNOWN, START, END]] = MISSING_UNKNOWN, IMPOSSIBLE, 0  # for files that leave them out
    logprob[numbers[:, 0]], backoff[numbers[:, 0]] = listed_logprob, listed_backoff
    return words, index, Level(np.zeros(len(words), np.int32), np.arange(len(words), dtype=np.int32), logprob, backoff)


def _parse(chunk: bytes, n: int, index: WordIndex, path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    most = min(chunk.count(b"\n"), len(chunk) // (2 * n)) + 1
    numbers, logprob, backoff = np.empty((most, n), np.int32), np.empty(most, np.float32), np.empty(most, np.float32)
    rows, at = parse_lines(np.frombuffer(chunk, np.uint8), index, numbers, logprob, backoff)
    if rows < 0:
        line = chunk[at : at + 200].partition(b"\n")[0].strip().decode(errors="replace")
        cause = {BAD_LINE: f"is not a {n}-gram entry", NEW_WORD: "has a word that the unigrams lack"}[rows]
        raise InputError(f"{path}: the file is truncated or damaged: the line {line!r} {cause}")
    return numbers[:rows], logprob[:rows], backoff[:rows]


def _keys(numbers: np.ndarray, lower_keys: list[np.ndarray], words: list[str], path: Path) -> np.ndarray:
    """For each n-gram, the index of its context times the vocabulary's size, plus its last word."""
    key = numbers[:, 0].astype(np.int64) * len(words) + numbers[:, 1]
    for n in range(2, numbers.shape[1]):
        rows = key.argsort()  # looking up in order is several times faster than at random
        context = np.empty_like(key)
        context[rows] = lower_keys[n - 1].searchsorted(key[rows])
        if (missing := np.append(lower_keys[n - 1], -1)[context] != key).any():
            ngram = numbers[missing.argmax()]
            raise InputError(f"{path}: {_quote(words, ngram)} is listed but {_quote(words, ngram[:n])} is not")
        key = context * len(words) + numbers[:, n]
    return key


def _check_count(path: Path, n: int, promised: int, found: int) -> None:
    if found != promised:
        raise InputError(f"{path}: the file is truncated or damaged: it has {found} of its {promised} {n}-grams")


def _quote(words: list[str], numbers: np.ndarray) -> str:
    return repr(" ".join(words[number] for number in numbers))
