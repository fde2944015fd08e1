import pytest

from deepspeech import lm
from deepspeech.decode import BeamDecoder
from deepspeech.lm.corpus import tokenize
from deepspeech.lm.formats import from_arrays
from tests.helpers import LABELS, spoken

NO_SPACE = [label for label in LABELS if label != " "]


def scored(text, model=None, labels=LABELS, **options):
    decoder = BeamDecoder(labels, model, alpha=0.3, **options)
    best = decoder.decode(spoken(text, labels, sure=1 - 1e-9))[0]
    assert best.text == text
    return best


@pytest.mark.parametrize(
    "phrases",
    [
        ["new york city", "york city"],
        ["new york city", "york"],
        ["new york city", "new york", "new"],
        ["new york", "york city", "city"],
        ["new york state", "york", "york city"],
    ],
)
@pytest.mark.parametrize(("labels", "space"), [(LABELS, " "), (NO_SPACE, "")])
def test_nested_and_overlapping_phrases_each_earn_their_reward(phrases, labels, space):
    text = "in new york city now"
    letters = sum(len(phrase.replace(" ", "")) for phrase in phrases if phrase in text)
    assert scored(text.replace(" ", space), labels=labels, hotwords=phrases).score == pytest.approx(letters, abs=1e-3)


@pytest.mark.parametrize("text", ["the kazimir sat", "the kazimir", "kazimir okonkwo", "kazimir okonkwo jrs sat"])
def test_an_unfinished_phrase_earns_nothing(pets_arpa, text):
    plain, hot = scored(text, pets_arpa), scored(text, pets_arpa, hotwords=["kazimir okonkwo jr"])
    assert (hot.score, hot.lm_score) == pytest.approx((plain.score, plain.lm_score), abs=1e-3)


def test_only_the_words_of_whole_phrases_count_as_likely(pets_arpa):
    def lm_score(*hotwords):
        return scored("the kazimir okonkwo sat", pets_arpa, hotwords=hotwords).lm_score

    assert lm_score() + 2 < lm_score("okonkwo") < lm_score("kazimir okonkwo") - 2
    assert lm_score("kazimir okonkwo") == pytest.approx(lm_score("kazimir", "okonkwo"), abs=1e-3)
    assert lm_score("kazimir okonkwo jr", "okonkwo") == pytest.approx(lm_score("okonkwo"), abs=1e-3)
    assert lm_score("kazimir okonkwo jr", "okonkwo sat") == pytest.approx(lm_score("okonkwo"), abs=1e-3)


def test_an_unfinished_phrase_earns_nothing_from_a_character_model():
    model = from_arrays(lm.estimate(tokenize(["abc\nabd\nbca"] * 50, characters=True), 3))
    plain = scored("axyb", model, NO_SPACE)
    assert scored("axyb", model, NO_SPACE, hotwords=["xyz"]).score == pytest.approx(plain.score, abs=1e-3)
