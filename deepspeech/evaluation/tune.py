"""Searching for the alpha and beta that make the fewest errors."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deepspeech.data.utterance import Utterance
from deepspeech.evaluation.run import reference_text, scan_utterances
from deepspeech.evaluation.scoring import character_errors, word_errors
from deepspeech.files import replacing
from deepspeech.parallel import ordered_map
from deepspeech.progress import tracked
from deepspeech.recognize.recognizer import Recognizer
from deepspeech.transcript import Transcript

ALPHAS, BETAS = (0.0, 0.3, 0.6, 0.9, 1.2, 1.6, 2.2), (-2.0, -0.5, 1.0, 2.5, 4.0)
REFINEMENTS = ((0.15, 0.75), (0.075, 0.375))  # steps in alpha and beta, around the best so far


class Surface(NamedTuple):
    errors: dict[tuple[float, float], float]  # by (alpha, beta); the WER, or the CER where there are no spaces
    best: tuple[float, float]
    measure: str

    def __str__(self) -> str:
        return f"alpha {self.best[0]:g}, beta {self.best[1]:g}: {self.measure} {self.errors[self.best]:.2%}"


def tune(recognizer: Recognizer, utterances: Sequence[Utterance]) -> Surface:
    """Run the network once, then search a coarse grid and two finer ones on its stored output."""
    stored = [
        (reference_text(recognizer, utterances[i]), pieces)
        for i, (pieces, _) in scan_utterances(utterances, lambda items: recognizer.scan(items, lambda x: x))
    ]
    count = word_errors if recognizer.alphabet.has_words else character_errors

    def error_rate(weights: tuple[float, float]) -> float:
        decode = partial(recognizer.decode, decoder=recognizer.decoder.with_weights(*weights))
        return count(  # references are in lower case, and some alphabets are not
            (text, Transcript.of(map(decode, pieces), recognizer.alphabet, 0).text.lower()) for text, pieces in stored
        ).rate

    errors: dict[tuple[float, float], float] = {}
    alpha, beta = usual = (recognizer.decoder.alpha, recognizer.decoder.beta)
    for steps in (None, *REFINEMENTS):
        if steps is None:
            grid = [usual, *product(ALPHAS, BETAS)]
        else:
            grid = [
                (round(alpha + i * steps[0], 3), round(beta + j * steps[1], 3))
                for i, j in product((-1, 0, 1), repeat=2)
            ]
        grid = [point for point in grid if point not in errors and point[0] >= 0]
        errors |= zip(
            grid, tracked(ordered_map(error_rate, grid, recognizer.threads), len(grid), "Tuning"), strict=True
        )
        # Small sets tie often; then the weights nearest those in use are the safest.
        alpha, beta = min(errors, key=lambda p: (errors[p], 4 * abs(p[0] - usual[0]) + abs(p[1] - usual[1])))
    return Surface(errors, (alpha, beta), "WER" if recognizer.alphabet.has_words else "CER")


def plot_surface(surface: Surface, path: Path) -> None:
    from matplotlib.figure import Figure

    (alphas, betas), percent = np.array(list(surface.errors)).T, 100 * np.array(list(surface.errors.values()))
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    axes = figure.subplots()
    levels = np.linspace(percent.min() - 1e-6, np.percentile(percent, 75) + 0.1, 13)
    contours = axes.tricontourf(alphas, betas, percent, levels, cmap="viridis_r", extend="max")
    figure.colorbar(contours, label=f"{surface.measure}, %", format="%.1f")
    axes.plot(alphas, betas, "k.", markersize=3)
    axes.plot(*surface.best, "r*", markersize=12)
    axes.set(xlabel="alpha", ylabel="beta", title=f"Best: {surface}")
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=110)
