import numpy as np
import pytest

from deepspeech import InputError, lm
from deepspeech.lm.corpus import tokenize
from deepspeech.lm.formats import from_arrays
from tests.helpers import ROOT, SENTENCES

OTHERS = ["the bird sat on a cat", "a bird sang", "the cat sang on the mat", "sat the bird"]


def build(sentences, order):
    return from_arrays(lm.estimate(tokenize(["\n".join(sentences)]), order))


def prob(model, context, word):
    if word == "</s>":
        return np.exp(model.log_probs(context)[-1])
    return np.exp(model.log_probs([*context, word])[-2]) * (word in model)


@pytest.mark.parametrize("orders", [(3, 3), (4, 2), (1, 3)])
def test_listed_ngrams_are_the_mixture_and_every_context_adds_up(orders):
    first, second = map(build, (SENTENCES, OTHERS), orders)
    mixed = from_arrays(lm.interpolate([first, second], [0.3, 0.7]))
    longest = SENTENCES if orders[0] == max(orders) else OTHERS
    for words in map(str.split, longest):
        for i, word in enumerate(words):
            expected = 0.3 * prob(first, words[:i], word) + 0.7 * prob(second, words[:i], word)
            assert prob(mixed, words[:i], word) == pytest.approx(expected, rel=1e-4)
    unknowns = [prob(model, ["zebra"], "<unk>") for model in (first, second)]
    dropped = np.average(unknowns, weights=[0.3, 0.7]) / min(unknowns) - 1  # <unk> gets the least, not the mean
    for context in ([], ["the"], ["the", "cat"], ["bird", "dog"], ["sat", "on", "a"], ["zebra"]):
        total = sum(prob(mixed, context, word) for word in mixed.words if word != "<s>")
        assert total + dropped * prob(mixed, context, "<unk>") == pytest.approx(1, abs=1e-4)


def test_a_model_mixed_with_itself_is_unchanged():
    model = build(SENTENCES, 3)
    mixed = from_arrays(lm.interpolate([model, model], [0.5, 0.5]))
    assert [mixed.score(text) for text in OTHERS] == pytest.approx([model.score(text) for text in OTHERS], rel=1e-5)


def test_the_command_adds_words_to_a_base(run, tmp_path, pets_arpa):
    (tmp_path / "a.txt").write_text("\n".join(OTHERS))
    assert run("lm", "build", tmp_path / "a.txt", "--base", pets_arpa, "--output", tmp_path / "b.arpa").status == 0
    assert {"dog", "bird"} < set(lm.load(tmp_path / "b.arpa").words)


def test_a_kenlm_binary_is_refused():
    pytest.importorskip("kenlm")
    with pytest.raises(InputError, match="use its ARPA file"):
        lm.interpolate([lm.load(ROOT / "tests/lm/pets.trie.bin")], [1])
