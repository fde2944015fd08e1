"""Training speed of the neural language model's class-factored output against the full softmax.

Usage: python benchmarks/softmax.py TEXT

TEXT should have 50,000 words that occur twice or more.
"""

import sys
from functools import partial
from pathlib import Path

from common import describe_machine, fastest, print_header, print_row

from deepspeech.lm.corpus import read_corpus
from deepspeech.lm.neural.training import Learner, Recipe, new_model

BPTT, STREAMS = 20, 64

describe_machine("torch")
print_header("Cell", "Words", "Classes", "Words a second")
corpus = read_corpus([Path(sys.argv[1])])
for cell in ("simple", "lstm"):
    for classes in (None, 1):
        recipe = Recipe(cell, 256, 1, BPTT, 50_000, classes, 1, 1e-3, 0.2, "cpu", 0, None, STREAMS, None)
        network, model, text = new_model(corpus, recipe)
        window = text[: len(text) // STREAMS * STREAMS].view(STREAMS, -1)[:, : BPTT + 1].long()
        seconds = fastest(partial(Learner(network, 1e-3, model.end).step, window, None), 3)
        sizes = model.shape.class_sizes
        print_row(cell, f"{sum(sizes):,}", len(sizes), f"{STREAMS * BPTT / seconds:,.0f}")
