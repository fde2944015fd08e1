"""A senone for every frame of the training set: from a flat start with Gaussians, and later from the network."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np
import torch

from deepspeech.errors import InputError
from deepspeech.hybrid.graph import NODE, text_graph
from deepspeech.hybrid.hmm import SILENCE, STATES
from deepspeech.hybrid.training.gaussians import LEVEL, Statistics, cepstra
from deepspeech.hybrid.training.network import Dnn
from deepspeech.hybrid.training.transcripts import Transcripts
from deepspeech.hybrid.training.tying import monophones, tie_states
from deepspeech.hybrid.viterbi import best_path
from deepspeech.progress import tracked
from deepspeech.training.sources.audio import AudioSource

UNALIGNED = -1
MONOPHONE_FRAMES = 360_000  # an hour, of utterances from all over the data
MONOPHONE_PASSES, TREE_PASSES = 15, 2
QUIET = 0.25  # of the range of an utterance's levels
SILENCE_BOOST = 3.0  # a natural logarithm; one Gaussian fits all rooms' silence so loosely that phones would take it
BEAMS = (200.0, np.inf)  # natural logarithms; the second is for an utterance that the first loses
PRIOR_FLOOR = 20  # frames added to each senone, or one that was hardly trained would be divided by almost nothing
log = logging.getLogger(__name__)

Utterances = Iterable[tuple[int, np.ndarray]]  # each one's number, and its [frames, any] features
Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]  # features and some senones -> [frames, those] log-likelihoods


class Aligner:
    """Labels are one array for the whole corpus, in which each utterance has the frames from its `starts`."""

    def __init__(self, source: AudioSource, transcripts: Transcripts) -> None:
        self._source, self._words, self._phones = source, transcripts.words, len(transcripts.phones)
        self._graph = cache(lambda number: text_graph(self._words[number]))
        self.starts = np.cumsum([0, *source.corpus.frames])

    def flat_start(self, senones: int) -> tuple[np.ndarray, np.ndarray]:
        """The tying, and the labels."""
        every = -(-self.starts[-1] // MONOPHONE_FRAMES)
        sample = [(number, cepstra(x)) for i, (number, x) in enumerate(self._features("Features")) if i % every == 0]
        tying, statistics = monophones(self._phones), Statistics(self._phones)
        for number, moments in sample:
            statistics.add(*_evenly(self._words[number], moments[:, LEVEL]), moments)
        for _ in tracked(range(MONOPHONE_PASSES), MONOPHONE_PASSES, "Monophones"):
            statistics = self._reestimate(sample, statistics, tying)
        for _ in range(TREE_PASSES):
            statistics = self._reestimate(self._moments("Tying states"), statistics, tying)
            tying = tie_states(statistics, senones)
        return tying, self._labels(self._moments("Aligning"), _gaussian_scorer(statistics, tying), tying)

    def realign(self, network: Dnn, tying: np.ndarray, labels: np.ndarray) -> np.ndarray:
        priors = log_priors(labels, network.head.out_features)
        network.eval()
        new = self._labels(self._features("Realigning"), lambda x, own: network.logits_of(x, own) - priors[own], tying)
        log.info("Realigned: %.0f%% of the frames have another senone", 100 * (new != labels).mean())
        return new

    def _features(self, title: str) -> Iterator[tuple[int, np.ndarray]]:
        with torch.no_grad():
            for batch in tracked(self._source.in_order(), len(self._source.plain_plans()), title):
                for row, features in zip(batch.rows, batch.inputs.cpu().numpy(), strict=True):
                    yield row.number, features[: row.frames]

    def _moments(self, title: str) -> Utterances:
        return ((number, cepstra(features)) for number, features in self._features(title))

    def _paths(
        self, utterances: Utterances, score: Scorer, tying: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """For each that has a path: its number, and its frames' nodes, states and features."""
        has_any = False
        for number, features in utterances:
            graph = self._graph(number)
            own, columns = np.unique(graph.senones(tying), return_inverse=True)
            scores = [score(features, own)]
            if path := next(filter(None, (best_path(graph, columns, scores, beam) for beam in BEAMS)), None):
                has_any = True
                yield number, graph.nodes[path.nodes], path.states, features
        if not has_any:
            raise InputError(f"no utterance is long enough for its phones, each of which takes {STATES} frames")

    def _reestimate(self, utterances: Utterances, statistics: Statistics, tying: np.ndarray) -> Statistics:
        new = Statistics(self._phones)
        for _, nodes, states, moments in self._paths(utterances, _gaussian_scorer(statistics, tying), tying):
            new.add(nodes, states, moments)
        return new

    def _labels(self, utterances: Utterances, score: Scorer, tying: np.ndarray) -> np.ndarray:
        labels = np.full(self.starts[-1], UNALIGNED, np.int16)
        for number, nodes, states, _ in self._paths(utterances, score, tying):
            labels[self.starts[number] :][: len(states)] = tying[nodes["left"], nodes["phone"], nodes["right"], states]
        if len(failed := np.flatnonzero(labels[self.starts[:-1]] == UNALIGNED)):
            place = self._source.corpus.places[failed[0]]
            log.warning("%d utterance(s) are too short for their phones, and are skipped: %s", len(failed), place)
        return labels


def log_priors(labels: np.ndarray, senones: int) -> np.ndarray:
    counts = np.bincount(labels[labels != UNALIGNED], minlength=senones) + PRIOR_FLOOR
    return np.log(counts / counts.sum()).astype(np.float32)


def _gaussian_scorer(statistics: Statistics, tying: np.ndarray) -> Scorer:
    weights = statistics.gaussians(tying).weights().astype(np.float32)
    weights[SILENCE, 0] += SILENCE_BOOST
    return lambda moments, own: moments @ weights[own].T


def _evenly(words: list[list[bytes]], levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat start: each frame's node and state, if quiet frames are silence and the states share the rest evenly.

    If they shared the pauses too, the edges of words would keep them for good.
    """
    phones = np.array(list(b"".join(variants[0] for variants in words)))
    low, high = np.percentile(levels, [5, 95])
    loud = np.flatnonzero(levels >= low + QUIET * (high - low))
    nodes, states = np.zeros(len(levels), NODE), np.zeros(len(levels), np.int64)
    places, states[loud] = np.divmod(np.arange(len(loud)) * (STATES * len(phones)) // len(loud), STATES)
    nodes["phone"][loud] = phones[places]
    return nodes, states
