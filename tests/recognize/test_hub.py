import json

import numpy as np
import pytest
import torch

from deepspeech import Recognizer
from deepspeech.acoustic.onnx_backend import OnnxAcoustic
from tests.helpers import DEMO_VALID, EXAMPLE

transformers = pytest.importorskip("transformers")
TOKENS = ["|", *"THECA", "<s>", "</s>", "<unk>", "<pad>"]  # the blank comes last, as in many fine-tuned models


@pytest.fixture(scope="module")
def hub_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(TOKENS)}))
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    config = transformers.Wav2Vec2Config(vocab_size=len(TOKENS), pad_token_id=9, conv_dim=[8] * 7, **sizes)
    torch.manual_seed(0)
    transformers.Wav2Vec2ForCTC(config).save_pretrained(folder)
    transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json").save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return folder


def test_tokens_become_labels(hub_folder, speech):
    recognizer = Recognizer(hub_folder)
    assert recognizer.settings.labels == ["", " ", *"aceht"]
    assert (recognizer.settings.frame_seconds, recognizer.lm_path) == (0.02, None)
    normalized = torch.tensor((speech - speech.mean()) / speech.std())[None]
    with torch.no_grad():
        probs = transformers.Wav2Vec2ForCTC.from_pretrained(hub_folder)(normalized).logits[0].softmax(-1).numpy()
    expected = np.column_stack([probs[:, 6:].sum(1), probs[:, [0, 5, 4, 3, 2, 1]]])
    np.testing.assert_allclose(np.exp(recognizer.backend(speech)), expected, atol=2e-3)  # the back end may use bfloat16


def test_tuning_makes_a_folder_that_names_the_model(run, hub_folder, pets_arpa, tmp_path):
    assert (
        run(
            "tune", DEMO_VALID, "--model", hub_folder, "--lm", pets_arpa, "--beam", 2, "--output", tmp_path / "m"
        ).status
        == 0
    )
    assert Recognizer(tmp_path / "m").lm_path == tmp_path / "m/pets.arpa"
    assert run("transcribe", EXAMPLE, "--model", tmp_path / "m").status == 0


def test_an_exported_model_runs_without_pytorch(run, hub_folder, speech, tmp_path):
    assert run("export", "--model", hub_folder, "--output", tmp_path / "m").status == 0
    exported, original = Recognizer(tmp_path / "m"), Recognizer(hub_folder)
    assert isinstance(exported.backend, OnnxAcoustic)
    for clip in (speech, speech[:4321]):
        np.testing.assert_allclose(np.exp(exported.backend(clip)), np.exp(original.backend(clip)), atol=3e-3)
