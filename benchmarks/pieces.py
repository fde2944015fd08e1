"""The search on word pieces beside pyctcdecode: WER and speed on one core, with one language model.

Usage: python benchmarks/pieces.py MODEL.arpa DATA [--model nvidia/parakeet-ctc-0.6b] [--clips 100]
Needs: pip install ".[hub,kenlm]" pygtrie; pip install --no-deps pyctcdecode

Both searches get the same weights. The network's outputs are kept beside the language model for the next run.
"""

import argparse
import json
from functools import partial
from pathlib import Path

import numpy as np
import pyctcdecode
from common import describe_machine, fastest, load_outputs, print_header, print_row, wer

from deepspeech import Recognizer, lm
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.decode import BeamDecoder, greedy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arpa", type=Path)
    parser.add_argument("data")
    parser.add_argument("--model", default="nvidia/parakeet-ctc-0.6b")
    parser.add_argument("--clips", type=int, default=100)
    arguments = parser.parse_args()
    recognizer, stored = Recognizer(arguments.model, None), arguments.arpa.with_name("pieces.npz")
    if not stored.exists():
        rows = {str(i): row for i, row in enumerate(read_data(arguments.data)[: arguments.clips])}
        stored.with_suffix(".json").write_text(json.dumps({i: recognizer.normalize(x.text) for i, x in rows.items()}))
        np.savez(stored, **{i: recognizer.acoustic(ClipReader().read(row))[0] for i, row in rows.items()})
    labels, data, model = list(recognizer.alphabet), load_outputs(stored), lm.load(arguments.arpa)
    seconds = recognizer.settings.frame_seconds * sum(len(log_probs) for log_probs, _ in data)
    ours = BeamDecoder(labels, model)
    peer = pyctcdecode.build_ctcdecoder(labels, str(arguments.arpa), model.words[3:], ours.alpha, ours.beta)
    searches = {"greedy": partial(greedy, labels=recognizer.alphabet), "deepspeech": lambda x: ours.decode(x)[0].text}
    searches |= {f"pyctcdecode, beam {beam}": partial(peer.decode, beam_width=beam) for beam in (16, 100)}
    describe_machine("numba", "pyctcdecode")
    print_header("Search", "WER, %", "Times real time")
    for name, decode in searches.items():
        errors = wer((decode(log_probs) for log_probs, _ in data), data)
        print_row(name, f"{errors:.1f}", f"{seconds / fastest(lambda f=decode: [f(x) for x, _ in data], 2):,.0f}")


if __name__ == "__main__":
    main()
