"""A known text as a graph of triphones: every variant of each word, with optional silence between words."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deepspeech.hybrid.hmm import SILENCE
from deepspeech.jit import frozen

PAUSE, FILLER = -1, -2  # in place of a variant: silence, and whatever sound the text lacks
# Natural logarithms of likelihoods
PAUSE_COST = 4.0
FILLER_COST = 80.0
SKIP_COST = 25.0  # for each word that is not spoken

# A node's left and right neighbours are phones. `word` counts the words before it, and `place` the word's phones.
NODE = np.dtype([(name, np.int32) for name in ("left", "phone", "right", "word", "variant", "place")])


class Graph(NamedTuple):
    """Each node is one HMM. Arcs lead to later nodes only."""

    nodes: np.ndarray  # NODE
    first_arc: np.ndarray  # [nodes + 1], of the arcs into each
    source: np.ndarray  # [arcs]; -1 is the start
    cost: np.ndarray  # [arcs]
    reach: np.ndarray  # [nodes + 1]: past the last node with an arc from before this one
    final_cost: np.ndarray  # [nodes]; infinite where no path can end

    def senones(self, tying: np.ndarray) -> np.ndarray:
        """[nodes, states]"""
        return np.asarray(tying[self.nodes["left"], self.nodes["phone"], self.nodes["right"]], np.int32)


class _Builder:
    def __init__(self) -> None:
        self.fields, self.first_arc, self.source, self.cost = array("i"), array("i", [0]), array("i"), array("f")

    def add(self, fields: tuple[int, ...], sources: Sequence[int], cost: float = 0.0) -> int:
        self.fields.extend(fields)
        self.source.extend(sources)
        self.cost.extend([cost] * len(sources))
        self.first_arc.append(len(self.source))
        return len(self.first_arc) - 2

    def graph(self, finals: dict[int, float]) -> Graph:
        count, source = len(self.first_arc) - 1, np.array(self.source)
        reach, final_cost = np.zeros(count + 1, np.int64), np.full(count, np.inf)
        np.maximum.at(reach, source + 1, np.repeat(np.arange(1, count + 1), np.diff(self.first_arc)))
        final_cost[list(finals)] = list(finals.values())
        return Graph(
            np.frombuffer(self.fields, NODE),
            frozen(self.first_arc, np.int32),
            frozen(source, np.int32),
            frozen(self.cost, np.float32),
            frozen(np.maximum.accumulate(reach), np.int32),
            frozen(final_cost, np.float32),
        )


def text_graph(words: Sequence[Sequence[bytes]], partly: bool = False) -> Graph:
    """`words` has each word's variants, as phone numbers. With `partly`, fillers can add speech and skip words."""
    builder, finals, filler = _Builder(), dict[int, float](), -1
    ends = {(SILENCE, right): [-1] for right in _openings(words, 0)}  # nodes by their phone and the next
    for number in range(len(words) + 1):
        before_pause = [node for (_, right), nodes in ends.items() if right == SILENCE for node in nodes]
        between = (SILENCE, SILENCE, SILENCE, number)
        pauses = [builder.add((*between, PAUSE, 0), before_pause, PAUSE_COST * (0 < number < len(words)))]
        if partly:
            filler = builder.add((*between, FILLER, 0), before_pause + [filler] * bool(number), FILLER_COST)
            builder.cost[-1] = SKIP_COST if number else FILLER_COST
            pauses.append(filler)
        if partly or number == len(words):
            finals |= {node: SKIP_COST * (len(words) - number) for node in before_pause + pauses if node >= 0}
        if number < len(words):
            ends = _add_word(builder, number, words[number], ends, pauses, _openings(words, number + 1))
    return builder.graph(finals)


def _openings(words: Sequence[Sequence[bytes]], number: int) -> list[int]:
    """The phones that can come after the words before this one."""
    return sorted({SILENCE, *(variant[0] for variants in words[number : number + 1] for variant in variants)})


def _add_word(
    builder: _Builder,
    number: int,
    variants: Sequence[bytes],
    before: dict[tuple[int, int], list[int]],
    pauses: list[int],
    following: list[int],
) -> dict[tuple[int, int], list[int]]:
    ends: dict[tuple[int, int], list[int]] = {}
    for variant, phones in enumerate(variants):
        by_left = {left: nodes for (left, right), nodes in before.items() if right == phones[0]}
        by_left[SILENCE] = by_left.get(SILENCE, []) + pauses
        for place, phone in enumerate(phones):
            is_last = place == len(phones) - 1
            for right in following if is_last else [phones[place + 1]]:
                nodes = [builder.add((left, phone, right, number, variant, place), x) for left, x in by_left.items()]
                if is_last:
                    ends.setdefault((phone, right), []).extend(nodes)
            by_left = {phone: nodes}
    return ends
