import numpy as np
import pytest
import torch

from deepspeech import InputError
from deepspeech.decode import CTCBeamDecoder, DecoderState, OnlineCTCBeamDecoder
from tests.helpers import LABELS, spoken

NAMES = "_" + "".join(LABELS)
PROBS = torch.tensor(np.exp([spoken([*"the ", {"c": 0.2, "k": 0.7}, *"at"]), spoken("a dog a")]))


def best_texts(outputs):
    tokens, _, _, lengths = outputs
    return ["".join(NAMES[i] for i in row[0, : length[0]]) for row, length in zip(tokens, lengths, strict=True)]


def test_the_nine_positional_arguments_and_four_outputs(pets_arpa):
    decoder = CTCBeamDecoder(NAMES, str(pets_arpa), 0.8, 1.0, 40, 1.0, 16, 2, 0)
    outputs = tokens, scores, timesteps, lengths = decoder.decode(PROBS, torch.tensor([99, 10]))
    assert best_texts(outputs) == ["the cat", "a dog"]
    assert tokens.shape == timesteps.shape == (2, 16, 14)
    assert scores.shape == lengths.shape == (2, 16)
    assert [output.dtype for output in outputs] == [torch.int32, torch.float32, torch.int32, torch.int32]
    assert timesteps[1, 0, :5].tolist() == [0, 2, 4, 6, 8]
    assert scores[0].tolist() == sorted(scores[0].tolist())
    decoder.reset_params(0, 0)
    assert best_texts(decoder.decode(PROBS))[0] == "the cat"  # its only word that fits
    assert best_texts(CTCBeamDecoder(NAMES).decode(PROBS))[0] == "the kat"


def test_the_cutoff_drops_unlikely_labels(pets_arpa):
    assert best_texts(CTCBeamDecoder(NAMES, pets_arpa, 0.8, cutoff_prob=0.5).decode(PROBS))[0] == "the kat"


def test_log_probabilities_must_be_declared():
    assert best_texts(CTCBeamDecoder(NAMES, log_probs_input=True).decode(PROBS.log().numpy()))[1] == "a dog a"
    with pytest.raises(InputError, match="log_probs_input"):
        CTCBeamDecoder(NAMES).decode(PROBS.log())


def test_the_online_decoder_gives_the_whole_result_at_the_end(pets_arpa):
    decoder = OnlineCTCBeamDecoder(NAMES, str(pets_arpa), 0.8, 1.0, beam_width=8)
    states = [DecoderState(decoder) for _ in PROBS]
    assert not decoder.decode(PROBS[:, :5], states, [False, False])[3].any()
    assert best_texts(decoder.decode(PROBS[:, 5:], states, [True, True])) == ["the cat", "a dog a"]
    assert (decoder.character_based(), decoder.max_order(), decoder.dict_size()) == (False, 3, 11)
    assert CTCBeamDecoder(NAMES).max_order() is None
