import json
import random
import shutil

import numpy as np
import pytest
import torch

from deepspeech import InputError, lm
from deepspeech.cli import main
from deepspeech.decode import BeamDecoder
from deepspeech.evaluation.scoring import fewest_mistakes
from deepspeech.lm.neural.folder import INDEX, read_mixture
from deepspeech.lm.neural.mixture import Mixture
from deepspeech.lm.neural.model import NeuralModel
from deepspeech.lm.neural.network import WordNetwork
from deepspeech.lm.neural.shape import Shape, bin_by_frequency
from deepspeech.lm.neural.training import Learner
from deepspeech.lm.perplexity import perplexity
from deepspeech.text.alphabet import Alphabet
from deepspeech.transcript import Alternative, Segment, Word
from deepspeech.transcript.rescoring import Rescorer
from tests.helpers import DEMO_VALID, LABELS

SOUNDS = {"cat": "purred", "dog": "barked", "cow": "mooed", "owl": "hooted"}


def stories(count, seed=0):
    """The last word depends on the second, further back than a 4-gram sees."""
    animals = random.Random(seed).choices(list(SOUNDS), k=count)
    return [f"the {animal} sat by the door and {SOUNDS[animal]}" for animal in animals]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("neural")
    (folder / "train.txt").write_text("\n".join([*stories(600), "a rare ending"]))
    (folder / "valid.txt").write_text("\n".join(stories(40, 1)))
    for command in (
        ["train", "--width", "32", "--epochs", "24", "--lr", "0.02", "--int8", "--output", "rnn"],
        ["build", "--output", "4.lm"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(["lm", command[0], str(folder / "train.txt"), *command[1:-1], str(folder / command[-1])])
    return folder


def test_classes_share_the_text_about_equally():
    counts = 1e7 / np.arange(1, 50_001)
    sizes = bin_by_frequency(counts)
    assert (len(sizes), sum(sizes), sizes[0]) == (224, 50_000, 1)
    shares = np.add.reduceat(counts, np.cumsum([0, *sizes[:-1]]))[100:]
    assert shares.max() < 1.1 * shares.min()


@pytest.mark.parametrize("cell", ["simple", "lstm"])
def test_the_factored_output_sums_to_one_and_has_the_right_gradient(cell):
    network = WordNetwork(Shape(cell, 4, 2, [1, 2, 4])).double()
    torch.nn.init.normal_(network.word_bias)
    log_probs, _ = network(torch.full((7, 1), 3), torch.arange(7)[:, None])
    assert log_probs.exp().sum().item() == pytest.approx(1)
    words = torch.tensor([[0, 5, 2, 5, 6], [1, 1, 3, 0, 4]])

    def function(vectors, bias):
        return torch.func.functional_call(
            network, {"vectors": vectors, "word_bias": bias}, (words[:, :-1], words[:, 1:])
        )[0]

    assert torch.autograd.gradcheck(function, (network.vectors, network.word_bias))


@pytest.mark.parametrize(("cell", "hidden"), [("simple", None), ("lstm", None), ("lstm", 6)])
def test_numpy_reads_and_scores_a_tree_as_pytorch_does(cell, hidden):
    network, words = WordNetwork(Shape(cell, 4, 2, [1, 2, 3], hidden)), ["</s>", "<unk>", *"abcd"]
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter)
    model = NeuralModel(network.shape, network.arrays(), words)
    assert {name: x.shape for name, x in model.weights.items()} == network.shape.arrays

    def expected(*sentence):
        text = torch.tensor(model.numbered(["</s>", *sentence, "</s>"]))[None]
        return network(text[:, :-1], text[:, 1:])[0][0].detach()

    reader, candidates = model.reader(), ["abc", "abd", "a", "", "dbc", "abc", "azb"]
    np.testing.assert_allclose(reader.advance(["dd"]), expected(*"dd"), atol=1e-4)
    for scores, candidate in zip(reader.score_next(candidates), candidates, strict=True):
        np.testing.assert_allclose(scores, expected(*"dd", "</s>", *candidate)[3:], atol=1e-4)


def test_the_state_crosses_windows_and_the_gradient_does_not():
    network = WordNetwork(Shape("simple", 4, 1, [2, 3]))
    learner, text = Learner(network, 0.0, end=0), torch.tensor([[0, 1, 2, 3, 4]])
    first, state = learner.step(text[:, :3], None)
    second, _ = learner.step(text[:, 2:], state)
    assert (first + second) / 2 == pytest.approx(-network(text[:, :-1], text[:, 1:])[0].mean().item(), abs=1e-5)
    assert network.vectors.grad.any(1).tolist() == [False, False, True, True, True]


def test_it_learns_what_a_4_gram_cannot_and_mixes_by_held_out_text(run, trained):
    def measured(name):
        return json.loads(run("lm", "eval", trained / name, trained / "valid.txt", "--json").out)["perplexity"]

    assert measured("rnn") < 0.92 * measured("4.lm")
    options = ["--valid", trained / "valid.txt", "--output", trained / "mix"]
    assert run("lm", "mix", trained / "4.lm", trained / "rnn", *options).status == 0
    assert read_mixture(trained / "mix").weights[1] > 0.8
    assert measured("mix") < 1.001 * measured("rnn")


def test_a_mixture_sums_to_one_over_all_its_words(trained):
    network, ngram = read_mixture(trained / "rnn").members[0], lm.load(trained / "4.lm")
    reader = Mixture([network, ngram], [0.3, 0.7]).reader()
    rows = reader.score_next([["the"], *(["the", word] for word in ngram.words[3:])])
    assert sum(np.exp(row[1]) for row in rows) == pytest.approx(1, abs=1e-3)


def test_dynamic_evaluation_learns_and_changes_no_model(trained):
    mixture, text = read_mixture(trained / "rnn"), [["the", "door", "barked"]] * 80
    before = perplexity(mixture, text)
    assert perplexity(mixture.made_dynamic(), text).perplexity < 0.5 * before.perplexity
    assert perplexity(mixture, text) == before


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_rescoring_prefers_what_the_network_expects(trained, case):
    searched = lm.load(trained / "4.lm")
    searched.words[3:] = map(case, searched.words[3:])

    def alternative(sound, score):
        return Alternative(
            Segment.of([Word(x, 0, 1, 1) for x in f"the owl sat by the door and {sound}".split()], Alphabet(["", " "])),
            score,
        )

    entries = (alternative("mooed", -5.0), alternative("hooted", -5.5), alternative("zzz", -9.0))
    choose = Rescorer(trained / "rnn", BeamDecoder(LABELS, searched, nbest=3), False).begin()
    chosen = choose(Segment("", 0, 1, entries[0].segment.words, None, entries))
    assert [entry.segment.text.split()[-1] for entry in chosen.alternatives] == ["hooted", "mooed", "zzz"]
    assert chosen.text.endswith("hooted")


def test_evaluate_rescores_and_gives_the_oracle(run, trained):
    figures = json.loads(
        run("evaluate", DEMO_VALID, "--rescore", trained / "rnn", "--dynamic", "--nbest", 5, "--json").out
    )
    assert figures["oracle_wer"] < figures["wer"]
    assert fewest_mistakes("abcd", [["ax", "ab"], ["cd", "xx"]]) == 0
    assert fewest_mistakes("abcdef", [["xab", "ab"], ["cx", "cd"], ["eff", "f"]]) == 1
    assert (fewest_mistakes("ab", []), fewest_mistakes("", [["a", ""]])) == (2, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"file": "../1.safetensors"}, "in the folder"),
        ({"weight": 7}, "add up"),
        ({"network": {"cell": "lstm", "width": 32, "layers": 1, "class_sizes": [10**12]}}, "damaged"),
        ({"words": []}, "damaged"),
    ],
)
def test_a_damaged_folder(trained, tmp_path, change, cause):
    path = shutil.copytree(trained / "rnn", tmp_path / "rnn") / INDEX
    index = json.loads(path.read_text())
    path.write_text(json.dumps(index | {"members": [index["members"][0] | change]}))
    with pytest.raises(InputError, match=cause):
        read_mixture(path.parent)
