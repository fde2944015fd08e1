import pytest

from deepspeech import InputError
from deepspeech.text.alphabet import Alphabet


def test_text_is_encoded_by_the_longest_labels_in_either_case():
    alphabet = Alphabet(["", " ", "T", "H", "E", "TH"])
    assert alphabet.encode("the het") == [5, 4, 1, 3, 4, 2]
    with pytest.raises(InputError, match="no 'x', as in 'hex'"):
        alphabet.encode("the hex")


def test_with_no_space_each_character_is_a_word():
    alphabet = Alphabet(["日", "", "本"])
    assert (alphabet.blank, alphabet.has_words, alphabet.encode("日 本")) == (1, False, [0, 2])
    assert alphabet.join(alphabet.split("日本")) == "日本"


def test_case_is_kept_where_it_tells_letters_apart():
    alphabet = Alphabet(["", " ", "s", "S"])
    assert (alphabet.case_matters, alphabet.encode("Ss")) == (True, [3, 2])
