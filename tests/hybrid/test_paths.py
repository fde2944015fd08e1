"""The forward pass, the search and the tying, against brute force on tiny cases."""

from itertools import combinations, product

import numpy as np
import pytest

from deepspeech import lm
from deepspeech.hybrid import viterbi
from deepspeech.hybrid.decoder import ACOUSTIC_SCALE, HybridDecoder
from deepspeech.hybrid.graph import PAUSE_COST, text_graph
from deepspeech.hybrid.hmm import STATES, Hmms, Phones
from deepspeech.hybrid.model import Hybrid
from deepspeech.hybrid.training.gaussians import WIDTH, Statistics
from deepspeech.hybrid.training.tying import monophones, tie_states
from deepspeech.lm.corpus import tokenize
from deepspeech.lm.formats import from_arrays
from deepspeech.text.alphabet import Alphabet

PHONES = Phones(["", "A", "B", "C"])
# A prefix of another word, a homophone and variants; "cc" is left to its letters, which have no models.
DICTIONARY = {"a": [("A",)], "ab": [("A", "B"), ("C",)], "abe": [("A", "B")], "bca": [("B", "C", "A")]}
TEXT = "a ab\nab bca a\nabe a a\na a ab\nbca cc\na abe\nabe ab"


def untied():
    """Each state of each triphone has a senone of its own, so that a wrong context changes the score."""
    count = len(PHONES)
    tying = np.zeros((count, count, count, STATES), np.int16)
    tying[:, 1:] = 1 + np.arange(tying[:, 1:].size).reshape(count - 1, count, count, STATES).swapaxes(0, 1)
    return Hybrid(Hmms(PHONES, tying, np.zeros(tying.max() + 1, np.float32)), DICTIONARY)


HYBRID = untied()


def senones_of(phones):
    padded = [0, *phones, 0]
    return [senone for i in range(len(phones)) for senone in HYBRID.hmms.tying[tuple(padded[i : i + 3])]]


def ways_to_say(words):
    """Each sequence of phones, with its pauses between words."""
    for variants in product(*map(HYBRID.variants, words)):
        for pauses in product((0, 1), repeat=len(words) + 1):
            phones = b"".join(bytes(pause) + variant for pause, variant in zip(pauses, (*variants, b""), strict=True))
            yield phones, sum(pauses[1:-1])


def best_timing(phones, scores):
    """The best score and its senones, of all ways to give each state a frame or more."""
    senones, frames, best = senones_of(phones), len(scores), (-np.inf, [])
    for cuts in combinations(range(1, frames), len(senones) - 1) if phones else ():
        path = np.repeat(senones, np.diff([0, *cuts, frames]))
        best = max(best, (float(scores[np.arange(frames), path].sum()), path.tolist()))
    return best


def noise(seed, frames):
    scores = np.random.default_rng(seed).normal(0, 5, (frames, len(HYBRID.hmms.log_priors))).astype(np.float32)
    scores[:, 0] += seed % 4 * 2  # so that some cases have pauses
    return scores


def said(*parts):
    """Clear scores for words and, where a part is a number, that many frames of silence."""
    phones = [b"\0" if isinstance(part, int) else next(iter(HYBRID.variants(part))) for part in parts]
    lengths = [x // STATES if isinstance(x, int) else 4 for x, own in zip(parts, phones, strict=True) for _ in own]
    path = np.repeat(senones_of(b"".join(phones)), np.repeat(lengths, STATES))
    return np.where(np.arange(len(HYBRID.hmms.log_priors)) == path[:, None], 0, -20).astype(np.float32)


@pytest.fixture(scope="module")
def trigram():
    return from_arrays(lm.estimate(tokenize([TEXT]), 3).in_memory())


@pytest.mark.parametrize("words", [[], ["a"], ["ab", "a"], ["a", "ab", "ab"], ["bca", "ab"]])
@pytest.mark.parametrize("seed", range(4))
def test_the_forward_pass_finds_the_best_of_all_paths(words, seed, monkeypatch):
    monkeypatch.setattr(viterbi, "BLOCK", 4)
    scores, graph = noise(seed, 13), text_graph([list(HYBRID.variants(word)) for word in words])
    timings = ((best_timing(phones, scores), pauses) for phones, pauses in ways_to_say(words))
    score, senones = max((score - PAUSE_COST * pauses, path) for (score, path), pauses in timings)
    columns = graph.senones(HYBRID.hmms.tying)
    path = viterbi.best_path(graph, columns, [scores[:5], scores[5:]])
    assert path.score == pytest.approx(score, abs=1e-3)
    assert columns[path.nodes, path.states].tolist() == senones


def test_too_few_frames_have_no_path():
    graph = text_graph([list(HYBRID.variants("bca"))])
    columns = graph.senones(HYBRID.hmms.tying)
    assert viterbi.best_path(graph, columns, [noise(0, 8)]) is None
    assert viterbi.best_path(graph, columns, []) is None
    assert viterbi.best_path(graph, columns, [noise(0, 9)]).states.tolist() == [0, 1, 2] * 3


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_the_best_of_all_sentences(seed, trigram):
    scores, alpha, beta, totals, timings = noise(seed, 13), 0.7, seed % 3 - 0.5, {}, {}
    for words in (words for length in range(5) for words in product(DICTIONARY, repeat=length)):
        ways = {phones for phones, _ in ways_to_say(words) if STATES * len(phones) <= len(scores)}
        timings |= {phones: best_timing(phones, scores)[0] for phones in ways - timings.keys()}
        acoustic = max(map(timings.get, ways), default=-np.inf)
        totals[words] = ACOUSTIC_SCALE * acoustic + alpha * trigram.log_probs(words).sum() + beta * len(words)
    decoder = HybridDecoder(HYBRID, Alphabet(["", " ", *"abce"]), trigram, 20_000, alpha, beta)
    words, score = decoder.best_words(scores, threshold=1e6)
    assert score == pytest.approx(max(totals.values()), abs=1e-3)
    assert totals[tuple(words)] == pytest.approx(score, abs=1e-3)


@pytest.mark.parametrize("beam", [5, 1000])
def test_pruning_keeps_clear_speech_and_its_times(beam, trigram):
    decoder = HybridDecoder(HYBRID, Alphabet(["", " ", *"abce"]), trigram, beam)
    (sentence,) = decoder.decode(said(30, "bca", "a", 60, "bca"))
    assert [(x.text, x.start, x.end, x.confidence) for x in sentence.words] == [
        ("bca", 30, 66, 1),
        ("a", 66, 78, 1),
        ("bca", 138, 174, 1),
    ]
    assert decoder.decode(said(30))[0].words == decoder.decode(said(30)[:1])[0].words == []


def test_alignment_tells_missing_words_from_extra_speech():
    scores = said(30, "bca", "a", 30, "ab", "ab", "ab", 30, "bca", 30, "a", "a", 30)
    found = HYBRID.align(["bca", "a", "bca", "bca", "bca", "a", "a"], [scores], 3000, partly=True)
    assert found.untranscribed == [(108, 180)]
    assert [span.start for span in found.words if span] == [30, 66, 210, 276, 288]
    assert [span.text for span in found.phones] == list("BCAABCAAA")


def test_a_text_far_longer_than_the_band_is_followed_to_its_end():
    words = ["bca", "a", "ab"] * 400
    assert len(text_graph([list(HYBRID.variants(word)) for word in words]).nodes) > 2 * viterbi.BAND
    scores = said(*words)
    found = HYBRID.align(words, np.array_split(scores, 7), 3000, partly=True)
    assert [span.start for span in found.words[::3]] == list(range(0, len(scores), 72))


def test_the_tree_splits_a_state_by_the_neighbour_that_changes_it():
    rng, statistics = np.random.default_rng(0), Statistics(len(PHONES))
    nodes = dict(zip(("left", "phone", "right"), rng.integers(len(PHONES), size=(3, 30_000)), strict=True))
    states = rng.integers(STATES, size=30_000)
    x = rng.normal(0, 1, (30_000, WIDTH)) + 3 * nodes["phone"][:, None]
    x[(nodes["phone"] == 2) & (states == 2) & (nodes["right"] == 3)] += 2
    statistics.add(nodes, states, np.hstack([np.ones((30_000, 1)), x, x**2]))
    plain = monophones(len(PHONES))
    assert (tie_states(statistics, 0) == plain).all()
    tying = tie_states(statistics, plain.max() + 2)
    assert tying.max() == plain.max() + 1
    assert (tying[:, 2, :, 2] == tying[0, 2, 3, 2]).tolist() == [[False, False, False, True]] * len(PHONES)
