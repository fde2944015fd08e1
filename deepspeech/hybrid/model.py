"""What a hybrid's folder holds beside its network, and the times of known words under it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from deepspeech.decode.results import WordSpan
from deepspeech.errors import InputError
from deepspeech.folder import HMMS, LEXICON, ModelFolder
from deepspeech.hybrid.dictionary import Dictionary, Pronunciation, read_dictionary, spelled
from deepspeech.hybrid.graph import FILLER, text_graph
from deepspeech.hybrid.hmm import SILENCE, Hmms
from deepspeech.hybrid.viterbi import best_path

FILLER_LOSS = 5.0  # the natural logarithm of how much less likely than the best senone a filler is, in each frame
LEAST_UNTRANSCRIBED = 30  # frames of speech


class Alignment(NamedTuple):
    """In frames. A confidence is the share of frames whose likeliest senone is of the right phone."""

    words: list[WordSpan | None]  # None for one that is not spoken
    phones: list[WordSpan]
    untranscribed: list[tuple[int, int]]


@dataclass(frozen=True)
class Hybrid:
    hmms: Hmms
    dictionary: Dictionary

    @staticmethod
    def read(folder: ModelFolder) -> "Hybrid":
        hmms, outputs = Hmms.read(folder.path / HMMS), len(folder.settings.is_speech)
        if len(hmms.log_priors) != outputs:
            raise InputError(f"{folder.path}: the network has {outputs} outputs for {len(hmms.log_priors)} senones")
        return Hybrid(hmms, read_dictionary(folder.path / LEXICON))

    def variants(self, word: str) -> dict[bytes, Pronunciation]:
        """The word's pronunciations, or else its letters, by their phones' numbers. Some words have none."""
        found: dict[bytes, Pronunciation] = {}
        for variant in self.dictionary.get(word) or [spelled(word)]:
            if numbers := self.hmms.phones.encode(variant):
                found.setdefault(numbers, variant)
        return found

    def align(self, words: Sequence[str], blocks: Iterable[np.ndarray], beam: float, partly: bool) -> Alignment:
        """`blocks` are `Hmms.log_likelihoods`. With `partly`, the speech and the words can each have extra."""
        known = {word: self.variants(word) for word in set(words)}
        graph, likeliest = text_graph([list(known[word]) for word in words], partly), []

        def noted() -> Iterator[np.ndarray]:
            for block in blocks:
                likeliest.append(self.hmms.phone_of[block.argmax(1)].astype(np.uint8))
                yield np.column_stack([block, np.maximum(block[:, SILENCE], -FILLER_LOSS)]) if partly else block

        columns = graph.senones(self.hmms.tying)
        columns[graph.nodes["variant"] == FILLER] = len(self.hmms.log_priors)
        result = Alignment([None] * len(words), [], [])
        if (path := best_path(graph, columns, noted(), beam)) is None:
            return result
        heard = np.concatenate(likeliest)
        is_right = heard == graph.nodes["phone"][path.nodes]

        def span(text: str, start: int, stop: int) -> WordSpan:
            return WordSpan(text, start, stop, float(is_right[start:stop].mean()))

        edges = np.flatnonzero(np.diff(path.nodes, prepend=-1, append=-1)).tolist()
        visits = zip(graph.nodes[["word", "variant", "place"]][path.nodes[edges[:-1]]], pairwise(edges), strict=True)
        for number, run in groupby(visits, lambda x: int(x[0]["word"] if x[0]["variant"] >= 0 else x[0]["variant"])):
            nodes, times = zip(*run, strict=True)
            start, stop = times[0][0], times[-1][1]
            if number >= 0:
                result.words[number] = span(words[number], start, stop)
                names = list(known[words[number]].values())[nodes[0]["variant"]]
                result.phones.extend(span(name, *time) for name, time in zip(names, times, strict=True))
            elif number == FILLER and len(speech := np.flatnonzero(heard[start:stop])) >= LEAST_UNTRANSCRIBED:
                result.untranscribed.append((start + int(speech[0]), start + int(speech[-1]) + 1))
        return result
