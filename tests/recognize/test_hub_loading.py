import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from deepspeech import InputError, Recognizer
from deepspeech.acoustic.opening import open_model
from tests.helpers import EXAMPLE, write_manifest

transformers = pytest.importorskip("transformers")
MARKERS = ["<pad>", "<s>", "</s>", "<unk>", "|"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
OLD, NEW = "1" * 40, "2" * 40


def numbered(tokens):
    return {token: i for i, token in enumerate(tokens)}


def network(outputs, **config):
    return transformers.Wav2Vec2ForCTC(
        transformers.Wav2Vec2Config(vocab_size=outputs, conv_dim=[8] * 7, **SIZES, **config)
    )


def save(folder, model, vocabulary, **options):
    model.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", **options).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return folder


def plain(folder, tokens=(*MARKERS, *"theca"), **options):
    return save(folder, network(len(tokens)), numbered(tokens), **options)


def multilingual(folder):
    """Each language's head always writes its last letter."""
    letters = {"fra": "theé", "ace": "ac", "srp-script_latin": "č", "srp-script_cyrillic": "ч", "eng": "theca"}
    folder.mkdir(parents=True, exist_ok=True)
    for code, alphabet in letters.items():
        model = network(len(MARKERS) + len(alphabet), adapter_attn_dim=4, do_stable_layer_norm=True)
        model.lm_head.bias.data[-1] = 50
        save_file({k: x.detach() for k, x in model._get_adapters().items()}, folder / f"adapter.{code}.safetensors")
    return save(folder, model, {code: numbered([*MARKERS, *x]) for code, x in letters.items()}, target_lang="eng")


def rewrite_weights(folder, change):
    weights = load_file(folder / "model.safetensors")
    save_file({change(key): x.clone() for key, x in weights.items() if change(key)}, folder / "model.safetensors")


def opened(model, language=None):
    return open_model(model, "cpu", None, language)[0]


def letter_of(acoustic):
    return acoustic.settings.labels[acoustic(np.ones(8000, np.float32))[0].argmax()]


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """The folder of some/model in an offline cache, with main at OLD and the tag v2 at NEW."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "cache/models--some--model").joinpath("refs").mkdir(parents=True)
    (folder / "refs/main").write_text(OLD)
    (folder / "refs/v2").write_text(NEW)
    return folder


@pytest.fixture
def tune(run, pets_arpa, tmp_path):
    data = write_manifest(tmp_path / "a.jsonl", [{"audio_filepath": EXAMPLE, "text": "the"}])

    def tune(*options):
        assert run("tune", data, "--lm", pets_arpa, "--beam", 2, "--output", tmp_path / "m", *options).status == 0
        return tmp_path / "m"

    return tune


@pytest.mark.parametrize(("absent", "cause"), [("lm_head", "no CTC head"), ("layers.0.attention", "lacks weights")])
def test_missing_weights_are_not_made_up(refuses, tmp_path, absent, cause):
    rewrite_weights(plain(tmp_path), lambda key: absent not in key and key)
    refuses("transcribe", EXAMPLE, "--model", tmp_path, saying=cause)


def test_an_older_checkpoint_lacks_nothing(tmp_path):
    def older(key):
        key = key.replace("parametrizations.weight.original0", "weight_g")
        return "masked_spec_embed" not in key and key.replace("parametrizations.weight.original1", "weight_v")

    rewrite_weights(plain(tmp_path), older)
    assert opened(tmp_path).settings.labels == ["", " ", *"aceht"]


@pytest.mark.parametrize(
    ("tokens", "options", "labels"),
    [
        ([*"ab|", "[UNK]", "[PAD]"], {"pad_token": "[PAD]", "unk_token": "[UNK]"}, " ab"),  # the config says 0
        ([*"_ab|"], {}, " ab"),  # the tokenizer's pad token is no output
        ([*MARKERS, *"sShHb"], {}, " HSbhs"),
        ([*MARKERS, *"sSb"], {"do_lower_case": True}, " bs"),
        ([*MARKERS, *"ABß"], {}, " abß"),
        ([*MARKERS, *"Iİ"], {}, " iı"),
    ],
)
def test_every_letter_keeps_a_label(tmp_path, tokens, options, labels):
    assert opened(plain(tmp_path, tokens, **options)).settings.labels == ["", *labels]


def test_the_language_chooses_the_adapter(tmp_path):
    multilingual(tmp_path)
    for asked, language, letter in [
        (None, "en", "a"),
        ("fr-CA", "fr", "é"),
        ("fra", "fr", "é"),
        ("ace", "ace", "c"),
        ("srp-script_latin", "sr", "č"),
    ]:
        acoustic = opened(tmp_path, asked)
        assert (acoustic.settings.language, letter_of(acoustic)) == (language, letter)
    for asked, cause in [("de", "no adapters for de"), ("sr", "srp-script_cyrillic, srp-script_latin$")]:
        with pytest.raises(InputError, match=cause):
            opened(tmp_path, asked)


def test_a_name_can_have_a_revision(repository):
    plain(repository / "snapshots" / OLD), plain(repository / "snapshots" / NEW, [*MARKERS, *"xy"])
    for suffix, commit, last in [("", OLD, "t"), ("@v2", NEW, "y"), (f"@{NEW}", NEW, "y")]:
        settings = Recognizer(f"some/model{suffix}").settings
        assert (settings.network["revision"], settings.labels[-1]) == (commit, last)
    with pytest.raises(InputError, match="some/model@v3"):
        Recognizer("some/model@v3")


def test_a_tuned_folder_keeps_its_revision_and_language(repository, tune):
    shutil.copytree(multilingual(repository / "snapshots" / OLD), new := repository / "snapshots" / NEW)
    adapter = load_file(new / "adapter.fra.safetensors")
    save_file(adapter | {"lm_head.bias": torch.zeros(9)}, new / "adapter.fra.safetensors")
    folder = tune("--model", "some/model", "--language", "fr")
    (repository / "refs/main").write_text(NEW)
    recognizer = Recognizer(folder)
    assert (recognizer.settings.network["revision"], letter_of(recognizer.backend)) == (OLD, "é")
    with pytest.raises(InputError, match="for the language fr, not en"):
        Recognizer(folder, language="en")


def test_a_processors_own_language_model_and_weights(tmp_path, pets_arpa):
    (folder := plain(tmp_path) / "language_model").mkdir()
    shutil.copy(pets_arpa, folder / "3gram.arpa")
    (folder / "attrs.json").write_text('{"alpha": 0.5, "beta": 1.5, "unk_score_offset": -10.0}')
    recognizer = Recognizer(tmp_path)
    assert (recognizer.lm_path.name, recognizer.decoder.alpha, recognizer.decoder.beta) == ("3gram.arpa", 0.5, 1.5)
    assert Recognizer(tmp_path, None).lm_path is None


def test_an_english_model_gets_the_bundled_language_model(tmp_path):
    folder = plain(tmp_path, (*MARKERS, *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"))
    assert Recognizer(folder).search_settings["lm"] == "bundled"


def test_an_extractor_at_another_rate(tmp_path):
    transformers.Wav2Vec2FeatureExtractor(sampling_rate=8000).save_pretrained(plain(tmp_path))
    assert opened(tmp_path).settings.frame_seconds == 0.04
