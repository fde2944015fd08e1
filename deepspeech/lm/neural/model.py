"""A trained network with its words, and one reading of a text by it. This needs no PyTorch."""

import math
from collections.abc import Sequence
from itertools import batched, chain

import numpy as np

from deepspeech.folder.int8 import Weights
from deepspeech.lm.neural.shape import Shape
from deepspeech.lm.ngrams import END, SPECIAL_WORDS, UNKNOWN

Sentence = Sequence[str]


class NeuralModel:
    """`words` are the network's, then the rarer ones, which share the probability of <unk> equally."""

    def __init__(self, shape: Shape, weights: Weights, words: list[str]) -> None:
        self.shape, self.weights, self.words = shape, weights, words
        self._numbers = {word: number for number, word in enumerate(words)}
        self.end, self.unknown = (self._numbers[SPECIAL_WORDS[special]] for special in (END, UNKNOWN))
        self._starts = np.cumsum([0, *shape.class_sizes])

    def __contains__(self, word: object) -> bool:
        return word in self._numbers

    def numbered(self, words: Sequence[str]) -> np.ndarray:
        numbers = np.array([self._numbers.get(word, self.unknown) for word in words], np.int64)
        return np.where(numbers < self._starts[-1], numbers, self.unknown)

    def reader(self) -> "NeuralReader":
        return NeuralReader(self)

    def step(self, states: np.ndarray, words: Sequence[int]) -> np.ndarray:
        """[batch, layers, 2, units] outputs and cells, after each has read its word."""
        x, weights, states = self.weights["vectors"][words], self.weights, states.copy()
        for i in range(self.shape.layers):
            output, cell = states[:, i, 0], states[:, i, 1]
            sums = x @ weights[f"cell.weight_ih_l{i}"].T + output @ weights[f"cell.weight_hh_l{i}"].T
            sums += weights[f"cell.bias_ih_l{i}"] + weights[f"cell.bias_hh_l{i}"]
            if self.shape.cell == "lstm":
                admit, keep, _, emit = np.split(0.5 + 0.5 * np.tanh(sums / 2), 4, 1)  # sigmoids
                cell[:] = keep * cell + admit * np.tanh(np.split(sums, 4, 1)[2])
                output[:] = emit * np.tanh(cell)
            else:
                output[:] = np.tanh(sums)
            x = output
        return states

    def log_probs(self, states: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Of each word, after its state."""
        x, weights = states[:, -1, 0], self.weights
        if self.shape.hidden:
            x = x @ weights["projection.weight"].T + weights["projection.bias"]
        classes = self._starts.searchsorted(words, "right") - 1
        result = _chosen(x @ weights["classes.weight"].T + weights["classes.bias"], classes)
        for i in np.unique(classes):
            rows, members = classes == i, slice(*self._starts[i : i + 2])
            logits = x[rows] @ weights["vectors"][members].T + weights["word_bias"][members]
            result[rows] += _chosen(logits, words[rows] - members.start)
        return result - math.log(max(len(self.words) - self._starts[-1], 1)) * (words == self.unknown)


def _chosen(logits: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row's log-softmax at its column."""
    logits = logits - logits.max(1, keepdims=True)
    return np.asarray(logits[np.arange(len(logits)), columns] - np.log(np.exp(logits).sum(1)))


class NeuralReader:
    """Carries the state from sentence to sentence."""

    steps = 1024  # words whose outputs are computed at once

    def __init__(self, model: NeuralModel) -> None:
        self._model = model
        self._state = np.zeros((1, model.shape.layers, 2, model.shape.units), np.float32)  # before the last END

    def score_next(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        """For each candidate for the next sentence, the log-probabilities of its words and its end.

        The candidates make a tree, in which a start that several share is read once.
        """
        model = self._model
        rows = [model.numbered([*sentence, SPECIAL_WORDS[END]]).tolist() for sentence in sentences]
        level, nodes = model.step(self._state, [model.end]), [0] * len(rows)
        states, words, paths = list[np.ndarray](), list[int](), [list[int]() for _ in rows]
        for depth in range(max(map(len, rows))):
            branches: dict[tuple[int, int], int] = {}  # by the node on this level and the word
            for i, row in enumerate(rows):
                if depth < len(row):
                    nodes[i] = branches.setdefault((nodes[i], row[depth]), len(branches))
                    paths[i].append(len(words) + nodes[i])
            parents, following = map(list, zip(*branches, strict=True))
            states.append(level[parents])
            words += following
            level = model.step(states[-1], following)
        log_probs = model.log_probs(np.concatenate(states), np.array(words))
        return [log_probs[path] for path in paths]

    def advance(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Go on through these, and give the log-probability of each word and end."""
        model = self._model
        following = model.numbered(list(chain.from_iterable([*x, SPECIAL_WORDS[END]] for x in sentences)))
        pairs = zip(np.roll(following, 1).tolist(), following.tolist(), strict=True)
        return np.concatenate([self._read(*np.array(part).T) for part in batched(pairs, self.steps)])

    def _read(self, words: np.ndarray, following: np.ndarray) -> np.ndarray:
        states = []
        for word in words.tolist():
            self._state = self._model.step(self._state, [word])
            states.append(self._state)
        return self._model.log_probs(np.concatenate(states), following)
