"""Punctuation and capitals: F1 from words alone, and from audio beside faster-whisper.

Usage: python benchmarks/punctuation.py [--words FILE] [--tagger DIR] [--audio DATA] [--systems english whisper-base]

FILE has a word, a tab and O, COMMA, PERIOD or QUESTION on each line, as IWSLT's sets do. DATA's texts must have their
marks and capitals. A system's words are matched to the reference's, and those that it got right are scored.
"""

import argparse
import re
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import describe_machine, fastest, print_header, print_row
from peers import open_system
from rapidfuzz.distance import Levenshtein

from deepspeech import Recognizer
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.folder.tagger import ENGLISH_TAGGER
from deepspeech.recognize.writing import packaged_tagger, writing_stages
from deepspeech.text import normalize
from deepspeech.text.marks import Mark, mark_after
from deepspeech.transcript.stages import begin_all
from deepspeech.transcript.tagger import Tagger

MARKS = [Mark.COMMA, Mark.PERIOD, Mark.QUESTION]
CLITIC = re.compile("'(s|m|d|re|ve|ll)|n't")


def f1(true: np.ndarray, found: np.ndarray, kinds: list) -> str:
    right = (np.isin(true, kinds) & (true == found)).sum()
    return f"{200 * right / max(np.isin(true, kinds).sum() + np.isin(found, kinds).sum(), 1):.1f}"


def from_words(path: Path, tagger: Tagger) -> None:
    words, marks = [], []
    for word, _, label in (line.strip().partition("\t") for line in path.read_text("utf-8", "replace").splitlines()):
        if CLITIC.fullmatch(word) and words:  # the file has "do n't" as two
            word = words.pop() + word
            marks.pop()
        if label and len(word.split()) == 1:
            words.append(word)
            marks.append(Mark.NONE if label == "O" else Mark[label])
    started = time.perf_counter()
    tokens = tagger.punctuate(" ".join(words)).split()
    speed = len(words) / (time.perf_counter() - started)
    true, found = np.array(marks), np.array([mark_after(x[len(word) :]) for word, x in zip(words, tokens, strict=True)])
    print_header("Words", "Comma", "Full stop", "Question mark", "Overall", "Words a second")
    print_row(f"{len(words):,}", *(f1(true, found, [x]) for x in MARKS), f1(true, found, MARKS), f"{speed:,.0f}")


def labelled(text: str) -> Iterator[tuple[str, int, bool, bool]]:
    """Each spoken word, its mark, whether it has a capital, and whether it is the last."""
    tokens = [token for token in re.sub("--|—", ", ", text).split() if normalize(token)]
    for i, token in enumerate(tokens, 1):
        parts = normalize(token, "en").split()
        for k, part in enumerate(parts, 1):
            ends = k == len(parts)
            yield part, mark_after(token) * ends, k == 1 and token != token.lower(), ends and i == len(tokens)


def from_audio(data: str, systems: list[str]) -> None:
    rows, reader = read_data(data), ClipReader()
    clips = [reader.read(row) for row in rows]
    print_header(
        "System", "Words scored", "All marks", "Marks inside a clip", "Question marks", "Capitals after the first"
    )
    for name in systems:
        transcribe, pairs = open_system(name), []
        for row, clip in zip(rows, clips, strict=True):
            given, heard = list(labelled(row.text)), list(labelled(transcribe(clip)))
            for a, b, size in Levenshtein.opcodes([x[0] for x in given], [x[0] for x in heard]).as_matching_blocks():
                pairs += [(*given[a + i][1:], *heard[b + i][1:3], a + i > 0) for i in range(size)]
        true, capital, is_last, found, found_capital, is_later = np.array(pairs, int).T
        inside, later = is_last == 0, is_later == 1
        scores = [f1(true, found, MARKS), f1(true[inside], found[inside], MARKS), f1(true, found, [Mark.QUESTION])]
        print_row(name, f"{len(pairs):,}", *scores, f1(capital[later], found_capital[later], [1]))

    recognizer, stages = Recognizer(spoken=True, threads=1), writing_stages(packaged_tagger(), [])
    joined = np.concatenate(clips)[: 300 * SAMPLE_RATE]
    started = time.perf_counter()
    segments = recognizer.transcribe(joined).segments
    model = time.perf_counter() - started
    writing = fastest(lambda: list(map(begin_all(stages), segments, [*segments[1:], None])))
    print(f"\nOn the clips joined, writing takes {writing / model:.1%} of the default model's time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=Path)
    parser.add_argument("--tagger", type=Path, default=ENGLISH_TAGGER)
    parser.add_argument("--audio")
    parser.add_argument("--systems", nargs="+", default=["english", "whisper-base"])
    arguments = parser.parse_args()
    describe_machine("onnxruntime")
    if arguments.words:
        from_words(arguments.words, Tagger(arguments.tagger))
    if arguments.audio:
        from_audio(arguments.audio, arguments.systems)


if __name__ == "__main__":
    main()
