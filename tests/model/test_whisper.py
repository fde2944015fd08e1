import numpy as np
import pytest
import torch
import transformers

from deepspeech import Recognizer
from deepspeech.folder import ModelFolder
from deepspeech.folder.encoders import Encoder
from deepspeech.model import build_network
from deepspeech.model.export import load_network
from deepspeech.model.front_end import NO_HOOKS
from deepspeech.model.whisper import LEVEL, Whisper
from tests.helpers import RATE


def batch(*clips):
    padded = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, clips)), batch_first=True)
    return padded, torch.tensor(list(map(len, clips)))


def test_features_match_transformers_at_one_level(whisper, speech):
    front_end, clip = Whisper(Encoder.find(str(whisper)), None), speech[: 3 * RATE]
    ours = front_end.extract(*batch(clip), NO_HOOKS)[0][0]
    levelled = clip * float(LEVEL / front_end.power(batch(clip)[0]).mean()) ** 0.5
    theirs = transformers.WhisperFeatureExtractor()(levelled, sampling_rate=RATE).input_features[0].T
    np.testing.assert_allclose(ours, theirs[: len(ours)], atol=2e-3)


def test_the_encoder_matches_transformers(whisper):
    features = torch.randn(1, 3000, 80)
    with torch.no_grad():
        ours = Whisper(Encoder.find(str(whisper)), None).encoder(features, torch.tensor([3000]))
        theirs = transformers.WhisperModel.from_pretrained(whisper).encoder(features.mT).last_hidden_state
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_a_clips_output_does_not_depend_on_its_batch(tandem, speech):
    network, clips = load_network(ModelFolder.open(tandem)), [speech, speech[5000:22_321], speech[:1700]]
    for row, frames, clip in zip(*network.log_probs(*batch(*clips)), clips, strict=True):
        torch.testing.assert_close(row[:frames], network.log_probs(*batch(clip))[0][0], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("seconds", [0.1, 1.234, 31])
@torch.no_grad()
def test_the_int8_graph_follows_pytorch(tandem, speech, seconds):
    clip = np.resize(speech, round(seconds * RATE))
    expected = load_network(ModelFolder.open(tandem)).log_probs(*batch(clip))[0][0].exp()
    np.testing.assert_allclose(np.exp(Recognizer(tandem).backend(clip)), expected, atol=0.03)


def test_the_encoder_is_neither_stored_nor_factored(whisper):
    network = build_network({"kind": "tandem", "encoder": str(whisper), "rank": 8}, 5)
    assert not [name for name in network.state_dict() if name.startswith("front_end")]
    assert network.front_end.encoder.layers[0].fc1.weight.shape == (128, 128)
