"""The sizes of a word-level recurrent network whose output layer is factored into classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deepspeech.errors import InputError

GATES = {"simple": 1, "lstm": 4}  # by cell
MAX_WIDTH, MAX_LAYERS = 8192, 16


@dataclass(frozen=True)
class Shape:
    cell: str
    width: int  # of a word's vector
    layers: int
    class_sizes: list[int]  # words are numbered by falling frequency, so each class is a range
    hidden: int | None = None  # units in a layer, if they differ from the width and are projected to it

    def __post_init__(self) -> None:
        if self.cell not in GATES:
            raise InputError(f"the cell must be {' or '.join(GATES)}, not {self.cell!r}")
        widths = range(1, MAX_WIDTH + 1)
        if self.width not in widths or self.units not in widths or self.layers not in range(1, MAX_LAYERS + 1):
            raise InputError(f"the widths must be from 1 to {MAX_WIDTH}, and the layers from 1 to {MAX_LAYERS}")
        if not self.class_sizes or not all(isinstance(size, int) and size > 0 for size in self.class_sizes):
            raise InputError("each class must hold a word")

    @property
    def units(self) -> int:
        return self.hidden or self.width

    @property
    def words(self) -> int:
        return sum(self.class_sizes)

    @property
    def arrays(self) -> dict[str, tuple[int, ...]]:
        """The shape of each array of weights."""
        rows = GATES[self.cell] * self.units
        matrices = {"classes.weight": (len(self.class_sizes), self.width)}
        if self.hidden:
            matrices["projection.weight"] = (self.width, self.hidden)
        for i in range(self.layers):
            matrices[f"cell.weight_ih_l{i}"] = (rows, self.units if i else self.width)
            matrices[f"cell.weight_hh_l{i}"] = (rows, self.units)
        biases = {name.replace("weight", "bias"): size[:1] for name, size in matrices.items()}
        return {"vectors": (self.words, self.width), "word_bias": (self.words,), **matrices, **biases}


def bin_by_frequency(counts: Sequence[int] | np.ndarray, classes: int | None = None) -> list[int]:
    """The sizes of classes that each get about an equal share of the text. `counts` is in falling order."""
    totals, sizes, start = np.cumsum(counts), [], 0
    for left in range(classes or round(math.sqrt(len(totals))), 0, -1):
        if start < len(totals):
            before = totals[start - 1] if start else 0
            stop = len(totals) if left == 1 else int(np.searchsorted(totals, before + (totals[-1] - before) / left)) + 1
            sizes.append(min(stop, len(totals)) - start)
            start += sizes[-1]
    return sizes
