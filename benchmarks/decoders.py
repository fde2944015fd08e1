"""Speed and WER of four CTC beam searches, on one core, with one language model.

Usage: python benchmarks/decoders.py MODEL.arpa OUTPUTS.npz... [--binary MODEL.bin] [--plot FILE.png]
Needs: pip install kenlm flashlight-text ctc-beam-decoder pygtrie; pip install --no-deps pyctcdecode

Each decoder's alpha and beta are tuned on the even utterances, at beam 100 (ours at its default), and
it is scored on the odd ones.
"""

import argparse
import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import product
from pathlib import Path

import ctc_beam_decoder
import numpy as np
import pyctcdecode
from common import LABELS, describe_machine, fastest, load_outputs, print_header, print_row, seconds_of, wer
from flashlight.lib.text import decoder as flashlight
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary
from matplotlib.figure import Figure

from deepspeech import lm
from deepspeech.decode import BeamDecoder
from deepspeech.decode.beam import BEAM

OURS, PEER_BEAM = "deepspeech", 100
BEAMS = {
    OURS: (2, 4, 8, 16, 32, BEAM, 128, 512),
    "flashlight-text": (4, 8, 16, 50, 100, 500),
    "ctc-beam-decoder": (2, 4, 8, 16, 50, 100, 500),
    "pyctcdecode": (4, 16, 100),
}
Decode = Callable[[np.ndarray], str]
Maker = Callable[[int, float, float], Decode]  # beam, alpha, beta


def ours(model: lm.LanguageModel) -> Maker:
    base = cache(lambda beam: BeamDecoder(LABELS, model, beam=beam))

    def make(beam: int, alpha: float, beta: float) -> Decode:
        decoder = base(beam).with_weights(alpha, beta)
        return lambda log_probs: decoder.decode(log_probs)[0].text

    return make


def pyctcdecode_like(module, path: Path, words: list[str]) -> Maker:
    build = lru_cache(1)(partial(module.build_ctcdecoder, LABELS, str(path), words))
    return lambda beam, alpha, beta: partial(build(alpha=alpha, beta=beta).decode, beam_width=beam)


def flashlight_lexicon(path: Path, words: list[str]) -> Maker:
    words, space = [*words, "<unk>"], LABELS.index(" ")
    model, trie = KenLM(str(path), Dictionary(words)), flashlight.Trie(len(LABELS), space)
    start = model.start(False)
    for number, word in enumerate(words[:-1]):
        trie.insert([*map(LABELS.index, word), space], number, model.score(start, number)[1])
    trie.smear(flashlight.SmearingMode.MAX)
    closing = np.full((1, len(LABELS)), -30, np.float32)  # its words end in a space, so the last needs one on offer
    closing[0, [0, space]] = math.log(0.5)

    def make(beam: int, alpha: float, beta: float) -> Decode:
        weights = (alpha * math.log(10), beta, -math.inf, 0.0)
        options = flashlight.LexiconDecoderOptions(beam, len(LABELS), 14, *weights, True, flashlight.CriterionType.CTC)
        decoder = flashlight.LexiconDecoder(options, trie, model, space, 0, len(words) - 1, [], False)

        def decode(log_probs: np.ndarray) -> str:
            scores = np.concatenate([log_probs, closing])
            best = max(decoder.decode(scores.ctypes.data, *scores.shape), key=lambda result: result.score)
            return " ".join(words[number] for number in best.words if number >= 0)

        return decode

    return make


def tune(make: Maker, beam: int, data) -> tuple[float, float]:
    """Walk downhill on a grid, from the same start for every decoder."""

    @cache
    def error(point: tuple[int, int]) -> float:
        decode = make(beam, 0.1 * point[0], 0.75 * point[1])
        return wer((decode(log_probs) for log_probs, _ in data), data)

    point, before = (7, 1), None
    while point != before:
        before = point
        point = min(((point[0] + i, point[1] + j) for i, j in product((0, -1, 1), repeat=2)), key=error)
    return round(0.1 * point[0], 2), 0.75 * point[1]


def measure(decode: Decode, data) -> tuple[float, float]:
    texts = []

    def run() -> None:
        texts[:] = [decode(log_probs) for log_probs, _ in data]

    speed = seconds_of(data) / fastest(run)
    return wer(texts, data), speed


def compare(results: dict[tuple[str, int], tuple[float, float]]) -> None:
    peers = {key: value for key, value in results.items() if key[0] != OURS}
    best = min((key for key in peers if key[1] == PEER_BEAM), key=lambda key: (peers[key][0], -peers[key][1]))
    error, speed = results[OURS, BEAM]
    print(f"\nDefault: WER {error:.2f} against {best[0]}'s {peers[best][0]:.2f}, at {speed / peers[best][1]:.1f}x")
    for (name, beam), (error, speed) in peers.items():
        if not any(e <= error and s > speed for e, s in peers.values()):
            match = max((s for (n, _), (e, s) in results.items() if n == OURS and e <= error), default=0)
            print(
                f"Frontier: {name} at beam {beam}, WER {error:.2f}: ours is no worse at {match / speed:.1f}x its speed"
            )
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arpa", type=Path)
    parser.add_argument("outputs", type=Path, nargs="+")
    parser.add_argument("--binary", type=Path, help="the same model as a KenLM binary, which the peers load sooner")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    describe_machine("numba", *list(BEAMS)[1:])
    model = lm.load(arguments.arpa)
    words = [word for word in model.words if set(word) <= set(LABELS)]
    path = arguments.binary or arguments.arpa
    makers = {
        OURS: ours(model),
        "flashlight-text": flashlight_lexicon(path, words),
        "ctc-beam-decoder": pyctcdecode_like(ctc_beam_decoder, path, words),
        "pyctcdecode": pyctcdecode_like(pyctcdecode, path, words),
    }
    figure = Figure(figsize=(5.5 * len(arguments.outputs), 4.2), layout="constrained")
    for path, axes in zip(arguments.outputs, figure.subplots(1, len(arguments.outputs), squeeze=False)[0], strict=True):
        data, results = load_outputs(path), {}
        print_header(path.stem, "alpha, beta", "beam", "WER, %", "x real time")
        for name, make in makers.items():
            weights = tune(make, BEAM if name == OURS else PEER_BEAM, data[::2])
            for beam in BEAMS[name]:
                results[name, beam] = error, speed = measure(make(beam, *weights), data[1::2])
                print_row(name, weights, beam, f"{error:.2f}", f"{speed:,.0f}")
                axes.annotate(str(beam), (speed, error), (3, 3), textcoords="offset points", fontsize=7)
            errors, speeds = zip(*(results[name, beam] for beam in BEAMS[name]), strict=True)
            axes.plot(speeds, errors, "o-", label=name, markersize=4, linewidth=2.5 if name == OURS else 1)
        compare(results)
        least = min(error for error, _ in results.values())
        axes.set(xscale="log", xlabel="times real time, one core", ylabel="WER, %", ylim=(0.95 * least, 1.7 * least))
        axes.set_title(f"{path.stem} network (points show the beam)")
        axes.grid(alpha=0.3)
        axes.legend()
    if arguments.plot:
        figure.savefig(arguments.plot, dpi=100)


if __name__ == "__main__":
    main()
