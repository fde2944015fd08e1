"""The best path through a text's graph, for training and for alignment.

Only a band of nodes around the best is alive, and a long recording's backpointers wait in a temporary file, so
memory does not grow with its length.
"""

import math
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

from deepspeech.files import naming_errors
from deepspeech.hybrid.graph import Graph
from deepspeech.hybrid.hmm import STATES
from deepspeech.jit import frozen, i64, kernel

BLOCK = 1000  # frames
BAND = 4000  # nodes, at most: some 400 words
SPOOL_BYTES = 16 << 20
# A backpointer's two low bits say that the middle and the last state were just entered. The rest count which arc
# entered the first, from 1.
INTO_MIDDLE, INTO_LAST, ARC_SHIFT = 1, 2, 2
NEVER = np.float32(-np.inf)


class Path(NamedTuple):
    nodes: np.ndarray  # [frames]
    states: np.ndarray  # [frames]
    score: float


def best_path(graph: Graph, columns: np.ndarray, blocks: Iterable[np.ndarray], beam: float = math.inf) -> Path | None:
    """`blocks` are [frames, any] log-likelihoods, and `columns` has the column of each of [nodes, states].

    None if no path within `beam` of the best gets to the end.
    """
    arcs, columns = (graph.first_arc, graph.source, graph.cost), frozen(columns, np.int32)
    scores = np.full((len(graph.nodes) + 1, STATES), NEVER)  # the last row, which is also -1, is the start
    scores[-1, -1] = 0
    band, offset, stored = np.zeros(2, np.int64), 0.0, []
    pointers = np.empty(BLOCK * min(len(graph.nodes), BAND), np.uint16)
    with naming_errors("the temporary folder"), SpooledTemporaryFile(SPOOL_BYTES) as spool:
        for block in (whole[i : i + BLOCK] for whole in blocks for i in range(0, len(whole), BLOCK)):
            origins = np.empty(len(block), np.int64)
            used = _forward(
                *arcs, graph.reach, columns, frozen(block, np.float32), beam, scores, band, pointers, origins
            )
            stored.append((spool.tell(), pointers[:used].nbytes, origins))
            spool.write(pointers[:used].data)
            if (best := scores[band[0] : band[1]].max(initial=NEVER)) == NEVER:
                return None
            scores[band[0] : band[1]] -= best  # or an hour's sum would outgrow the precision
            offset += float(best)
        totals = scores[:-1, -1] - graph.final_cost
        if totals.max() == NEVER:
            return None
        at, parts = np.array([totals.argmax(), STATES - 1]), []
        for start, size, origins in reversed(stored):
            spool.seek(start)
            parts.append(np.empty((len(origins), 2), np.int32))
            _trace(graph.first_arc, graph.source, np.frombuffer(spool.read(size), np.uint16), origins, at, parts[-1])
    nodes, states = np.concatenate(parts[::-1]).T
    return Path(nodes, states, offset + float(totals.max()))


@kernel
def _forward(
    first_arc: np.ndarray,
    source: np.ndarray,
    cost: np.ndarray,
    reach: np.ndarray,
    columns: np.ndarray,
    block: np.ndarray,
    beam: float,
    scores: np.ndarray,
    band: np.ndarray,
    pointers: np.ndarray,
    origins: np.ndarray,
) -> int:
    """Advance `scores` and `band`. A node's backpointer is at its frame's origin plus its number. Returns how many."""
    low, high, used = band[0], band[1], 0
    for frame in range(len(block)):
        emitted, best, best_node = block[frame], NEVER, low
        high = min(i64(reach[high]), low + BAND)
        origins[frame] = used - low
        for node in range(high - 1, low - 1, -1):  # backwards, so that an arc's source still has its last score
            first, middle, last, pointer = scores[node, 0], scores[node, 1], scores[node, 2], 0
            if middle > last:
                last, pointer = middle, INTO_LAST
            if first > middle:
                middle, pointer = first, pointer | INTO_MIDDLE
            taken = 0
            for arc in range(i64(first_arc[node]), i64(first_arc[node + 1])):
                entering = scores[source[arc], 2] - cost[arc]
                if entering > first:
                    first, taken = entering, arc - first_arc[node] + 1
            pointers[used + node - low] = pointer | (taken << ARC_SHIFT)
            scores[node, 0] = first + emitted[columns[node, 0]]
            scores[node, 1] = middle + emitted[columns[node, 1]]
            scores[node, 2] = last + emitted[columns[node, 2]]
            top = max(scores[node, 0], scores[node, 1], scores[node, 2])
            if top > best:
                best, best_node = top, node
        used += high - low
        scores[-1, 2], floor = NEVER, best - beam
        while low < best_node and (
            low < best_node - BAND // 2 or max(scores[low, 0], scores[low, 1], scores[low, 2]) <= floor
        ):
            scores[low, 0] = scores[low, 1] = scores[low, 2] = NEVER
            low += 1
        while high - 1 > best_node and max(scores[high - 1, 0], scores[high - 1, 1], scores[high - 1, 2]) <= floor:
            high -= 1
            scores[high, 0] = scores[high, 1] = scores[high, 2] = NEVER
    band[0], band[1] = low, high
    return used


@kernel
def _trace(
    first_arc: np.ndarray,
    source: np.ndarray,
    pointers: np.ndarray,
    origins: np.ndarray,
    at: np.ndarray,
    path: np.ndarray,
) -> None:
    """Fill a block's [frames, 2] nodes and states, and move `at` from its last frame to the one before its first."""
    node, state = at[0], at[1]
    for frame in range(len(origins) - 1, -1, -1):
        path[frame, 0], path[frame, 1] = node, state
        pointer = i64(pointers[origins[frame] + node])
        if state > 0:
            state -= (pointer >> (state - 1)) & 1
        elif pointer >> ARC_SHIFT:
            node, state = i64(source[first_arc[node] + (pointer >> ARC_SHIFT) - 1]), STATES - 1
    at[0], at[1] = node, state
