"""What the decoder offers besides its best text: hot words, confidence, unknown words, scale and alignment.

Usage: python benchmarks/decoder_features.py MODEL OUTPUTS.npz... [--kenlm MODEL.bin]
"""

import argparse
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import (
    FRAME_SECONDS,
    LABELS,
    describe_machine,
    fastest,
    load_outputs,
    print_header,
    print_row,
    seconds_of,
    wer,
)
from rapidfuzz.distance import Levenshtein

from deepspeech import lm
from deepspeech.decode import BeamDecoder, align
from deepspeech.lm.corpus import tokenize
from deepspeech.lm.formats import from_arrays

RARE = -5.5  # log10 unigram probability


def texts_of(decoder: BeamDecoder, data) -> list[str]:
    return [decoder.decode(log_probs)[0].text for log_probs, _ in data]


def recall(wanted: set[str], texts: list[str], data) -> str:
    found = total = 0
    for text, (_, truth) in zip(texts, data, strict=True):
        said = Counter(word for word in truth.split() if word in wanted)
        found, total = found + (said & Counter(text.split())).total(), total + said.total()
    return f"{found}/{total}"


def hot_words(model: lm.LanguageModel, data) -> None:
    """All the set's rare words are hot at once. "Elsewhere" is the utterances that have none of them."""
    unigram = dict(zip(model.words, model.tables.logprob / np.log(10), strict=False))
    rare = {word for _, truth in data for word in truth.split() if unigram.get(word, -99) < RARE}
    unknown = {word for word in rare if word not in model}
    elsewhere = [item for item in data if rare.isdisjoint(item[1].split())]
    print_header(
        f"Boost, {len(rare)} hot words", "Rare words found", "Of them, not in the LM", "WER, %", "WER elsewhere, %"
    )
    for boost in (None, 0.5, 1, 2):
        decoder = BeamDecoder(LABELS, model, hotwords=rare if boost else (), hotword_boost=boost or 0)
        texts, rest = texts_of(decoder, data), texts_of(decoder, elsewhere)
        print_row(
            boost,
            recall(rare, texts, data),
            recall(unknown, texts, data),
            f"{wer(texts, data):.2f}",
            f"{wer(rest, elsewhere):.2f}",
        )


def confidence(model: lm.LanguageModel, data) -> None:
    decoder, right, wrong = BeamDecoder(LABELS, model), [], []
    for log_probs, truth in data:
        words = decoder.decode(log_probs)[0].words
        for tag, _, _, start, stop in Levenshtein.opcodes(truth.split(), [word.text for word in words]):
            (right if tag == "equal" else wrong).extend(word.confidence for word in words[start:stop])
    area = (np.sign(np.subtract.outer(right, wrong)).mean() + 1) / 2
    print(f"\nConfidence: {np.mean(right):.2f} on right words, {np.mean(wrong):.2f} on wrong ones; ROC area {area:.3f}")


def unknown_words(data) -> None:
    """A model built from the other utterances' text lacks about a third of the words."""
    model = from_arrays(lm.estimate(tokenize(["\n".join(truth for _, truth in data[::2])]), 2))
    texts, data = texts_of(BeamDecoder(LABELS, model), data[1::2]), data[1::2]
    unknown = {word for _, truth in data for word in truth.split() if word not in model}
    glued = sum(
        a + b in text.split() for text, (_, truth) in zip(texts, data, strict=True) for a, b in pairwise(truth.split())
    )
    print(
        f"With a {len(model.words)}-word LM: {recall(unknown, texts, data)} unknown words spelled, {glued} pairs glued"
    )


def cost(title: str, frames: int, function: Callable[[], object]) -> None:
    tracemalloc.start()
    started = time.perf_counter()
    function()
    seconds, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print_row(title, f"{seconds:.2f}", f"{frames * FRAME_SECONDS / seconds:,.0f}", f"{peak / 1e6:.0f}")


def scale(model: lm.LanguageModel, data) -> None:
    arrays, decoder = [log_probs for log_probs, _ in data], BeamDecoder(LABELS, model)
    align(arrays[0], LABELS, data[0][1])
    print()
    print_header("Job", "Seconds", "x real time", "Peak MB")
    for minutes in (6, 60):
        count = round(minutes * 60 / seconds_of(data) * len(data))
        joined, text = np.concatenate((arrays * 9)[:count]), " ".join(truth for _, truth in (data * 9)[:count])
        cost(f"decode {minutes} minutes in one call", len(joined), partial(decoder.decode, joined))
        cost(f"align {minutes} minutes", len(joined), partial(align, joined, LABELS, text))
    few = np.concatenate(arrays[:10])
    cost("beam 8,000", len(few), partial(BeamDecoder(LABELS, model, beam=8000).decode, few))
    cost("10 best", len(few), partial(BeamDecoder(LABELS, model, nbest=10).decode, few))
    wide = np.pad(few, ((0, 0), (0, 5000 - len(LABELS))), constant_values=-14)
    many = BeamDecoder([*LABELS, *(chr(0x4E00 + i) for i in range(5000 - len(LABELS)))], model)
    cost("5,000 labels", len(wide), partial(many.decode, wide))
    one, two = (fastest(partial(decoder.decode_batch, arrays, threads), 2) for threads in (1, 2))
    print(f"\nTwo threads decode a batch {one / two:.2f}x as fast as one")


def kenlm_binary(path: Path, data) -> None:
    import pyctcdecode

    decoder = BeamDecoder(LABELS, path)
    peer = pyctcdecode.build_ctcdecoder(LABELS, str(path), decoder.lm.words[3:], alpha=0.6, beta=1.0)
    for name, decode in (("ours", lambda x: decoder.decode(x)[0].text), ("pyctcdecode", peer.decode)):
        started = time.perf_counter()
        texts = [decode(log_probs) for log_probs, _ in data]
        speed = seconds_of(data) / (time.perf_counter() - started)
        print(f"{path.name}, {name}: WER {wer(texts, data):.2f} at {speed:,.0f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("outputs", type=Path, nargs="+")
    parser.add_argument("--kenlm", type=Path)
    arguments = parser.parse_args()
    describe_machine("numba")
    model = lm.load(arguments.model)
    for path in arguments.outputs:
        print(f"\n## {path.stem}\n")
        data = load_outputs(path)
        hot_words(model, data[1::2])
        confidence(model, data[1::2])
        unknown_words(data)
        scale(model, data)
        if arguments.kenlm:
            kenlm_binary(arguments.kenlm, data[1::2])


if __name__ == "__main__":
    main()
