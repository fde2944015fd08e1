"""The binaries here are KenLM's `build_binary` output for the `pets_arpa` model."""

from pathlib import Path

import pytest

from deepspeech import InputError, lm
from deepspeech.decode import BeamDecoder
from tests.helpers import LABELS, spoken

HERE = Path(__file__).parent


@pytest.mark.parametrize("kind", ["probing", "trie"])
def test_a_binary_decodes_like_its_arpa(pets_arpa, kind):
    pytest.importorskip("kenlm")
    log_probs = spoken([*"the ", {"c": 0.3, "k": 0.6}, *"at sat on a yak"], sure=0.9999)
    binary, arpa = (BeamDecoder(LABELS, path).decode(log_probs)[0] for path in (HERE / f"pets.{kind}.bin", pets_arpa))
    assert binary.text == arpa.text == "the cat sat on a yak"
    assert binary.lm_score == pytest.approx(arpa.lm_score, abs=1e-4)


def test_a_binary_with_no_words_says_how_to_rebuild_it():
    with pytest.raises(InputError, match=r"stores no words.*lm build"):
        lm.load(HERE / "pets.wordless.bin")


@pytest.mark.parametrize("keep", [20, 300, -9])
def test_a_truncated_binary(tmp_path, keep):
    (tmp_path / "a.bin").write_bytes((HERE / "pets.probing.bin").read_bytes()[:keep])
    with pytest.raises(InputError, match="truncated"):
        lm.load(tmp_path / "a.bin")
