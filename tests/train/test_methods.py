import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from deepspeech import InputError, Recognizer
from deepspeech.acoustic.onnx_backend import OnnxAcoustic
from deepspeech.decode import BeamDecoder
from deepspeech.folder import BUNDLED, ModelFolder
from deepspeech.model.export import load_network
from deepspeech.training.config import Data
from deepspeech.training.corpus import load_corpora
from deepspeech.training.losses.languages import OwnOutputs
from deepspeech.training.losses.mwer import Mwer
from deepspeech.training.losses.teacher import SoftTargets, divergence
from tests.helpers import EXAMPLE, LABELS, OPENING, spoken, write_manifest

GREEK = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβγδεζηθικλμνξοπρστυφχψωάέ")
CPU = torch.device("cpu")


@pytest.fixture
def few(tmp_path, clips):
    return write_manifest(tmp_path / "few.jsonl", clips[:4])


def weights_of(folder):
    return ModelFolder.open(folder).weights()


def test_soft_targets_are_the_teachers_outputs_computed_once(few, clips, tmp_path, recognizer, monkeypatch):
    corpus, labels = load_corpora(Data(train=str(few)), tmp_path, LABELS, 0.02, None).train, LABELS[:1] + LABELS[:0:-1]
    SoftTargets(BUNDLED, corpus, labels, CPU)
    expected = recognizer.backend(corpus.cache.read(corpus.spans[2:3], corpus.samples[2])[0] / np.float32(32768))
    expected = torch.tensor(expected[:, [recognizer.settings.labels.index(label) for label in labels]])
    call = OnnxAcoustic.__call__
    monkeypatch.setattr(
        OnnxAcoustic, "__call__", lambda self, x: pytest.fail("ran again") if x.any() else call(self, x)
    )
    frames = np.array([len(expected), 2 * len(expected)])
    same, slower = SoftTargets(BUNDLED, corpus, labels, CPU).batch(np.array([2, 2]), frames, frames[1])
    torch.testing.assert_close(same[: frames[0]], expected.exp(), atol=2e-3, rtol=0)
    assert not same[frames[0] :].any()
    torch.testing.assert_close(slower.sum(0), 2 * same.sum(0), atol=0.05, rtol=0)
    matched, flat = (
        divergence(x[None], same[None, : frames[0]], torch.tensor(frames[:1])) for x in (expected, 0 * expected - 3.4)
    )
    assert abs(matched) < 0.1 < flat


def test_the_kl_term_holds_the_outputs_near_the_original(run, clips, tmp_path, no_export, speech):
    wrong = write_manifest(tmp_path / "wrong.jsonl", [row | {"text": "no"} for row in clips[:3]])
    inputs, drifts = (torch.tensor(speech)[None], torch.tensor([len(speech)])), []
    original = load_network(ModelFolder.open(BUNDLED)).log_probs(*inputs)[0].exp()
    for weight in (0.01, 1):
        options = [
            f"teacher.weight={weight}",
            "augment=none",
            "trainer.steps=8",
            "optimizer.lr=1e-3",
            "trainer.device=cpu",
        ]
        assert (
            run(
                "train", "experiment=adapt", "init=bundled", f"data.train={wrong}", *options, f"out={tmp_path}/{weight}"
            ).status
            == 0
        )
        drifts.append(
            (load_network(ModelFolder.open(tmp_path / str(weight))).log_probs(*inputs)[0].exp() - original).abs().sum()
        )
    assert drifts[1] < 0.5 * drifts[0]


def test_keep_start_mixes_the_weights_with_the_starts(run, few, tmp_path, no_export):
    options = ["experiment=adapt", "init=bundled", f"data.train={few}", "trainer.steps=2", "trainer.keep_start=0.75"]
    assert run("train", *options, f"out={tmp_path}/a").status == 0
    trained = load_file(tmp_path / "a/checkpoint.safetensors")["best/project.weight"]
    start, mixed = (weights_of(folder)["project.weight"].astype(np.float32) for folder in (BUNDLED, tmp_path / "a"))
    assert np.abs(trained - start).max() > 1e-5
    np.testing.assert_allclose(mixed - start, (trained - start) / 4, atol=2e-7)


def test_input_adaptation_changes_nothing_else(run, few, tmp_path):
    assert (
        run("train", "experiment=adapt_input", f"data.train={few}", "trainer.steps=3", f"out={tmp_path}/a").status == 0
    )
    adapted = weights_of(tmp_path / "a")
    assert adapted.pop("input_transform").any()
    np.testing.assert_equal(adapted, weights_of(BUNDLED))
    assert Recognizer(tmp_path / "a", lm=BUNDLED).transcribe(EXAMPLE).text.startswith(OPENING)


def test_a_deeper_start_is_the_same_network(run, few, tmp_path, no_export, speech):
    options = ["init=bundled", "model.depth=9", "optimizer.lr=0", "trainer.steps=1", f"data.train={few}"]
    assert run("train", *options, f"out={tmp_path}/a").status == 0
    deeper, original = (load_network(ModelFolder.open(name)) for name in (tmp_path / "a", BUNDLED))
    inputs = (torch.tensor(speech)[None], torch.tensor([len(speech)]))
    assert len(deeper.blocks) == 9
    torch.testing.assert_close(deeper.log_probs(*inputs), original.log_probs(*inputs))


def test_expected_errors_and_their_gradient():
    doubt = spoken([*"the c", {"a": 0.3, "u": 0.7}, "t"], sure=1 - 1e-7)
    logits = torch.tensor(np.stack([doubt, doubt]), requires_grad=True)
    risk = Mwer(BeamDecoder(LABELS, nbest=4), 1.0)(
        logits.log_softmax(-1), torch.tensor([14, 14]), ["the cat", "the cut"]
    )
    assert risk.tolist() == pytest.approx([0.7, 0.3], abs=1e-3)
    risk.sum().backward()
    assert logits.grad[:, 10, LABELS.index("a")].tolist() == pytest.approx([-0.21, 0.21], abs=1e-3)


def test_a_confident_mistake_has_a_gradient_toward_the_transcript_that_the_search_missed():
    logits = torch.tensor(spoken([*"the c", {"a": 1e-4, "u": 1 - 1e-4}, "t"], sure=1 - 1e-7)[None], requires_grad=True)
    mwer = Mwer(BeamDecoder(LABELS, nbest=2, label_threshold=2), 0.3)
    mwer(logits.log_softmax(-1), torch.tensor([14]), ["the cat"]).backward()
    assert logits.grad[0, 10, LABELS.index("a")] == pytest.approx(-0.056, abs=0.002)


@pytest.mark.parametrize(
    "options", [["experiment=sequence", "sequence.lm=bundled"], ["experiment=low_rank", "model.rank=160"]]
)
def test_recipes_after_training_keep_a_working_model(run, few, tmp_path, options):
    assert (
        run("train", *options, "init=bundled", f"data.train={few}", "trainer.steps=2", f"out={tmp_path}/a").status == 0
    )
    assert "river" in Recognizer(tmp_path / "a", lm=BUNDLED).transcribe(EXAMPLE).text


def test_a_clip_trains_only_its_own_languages_outputs():
    logits = torch.randn(2, 3, 5, requires_grad=True)
    log_probs = OwnOutputs([2, 3])(logits, [0, 1]).log_softmax(-1)
    torch.testing.assert_close(log_probs[0, :, :2], logits[0, :, :2].log_softmax(-1))
    log_probs[..., 0].sum().backward()
    assert logits.grad.any(1).tolist() == [[True, True, False, False, False], [False, False, True, True, True]]


def test_languages_share_all_but_their_output_layers(run, refuses, clips, tmp_path):
    english = write_manifest(tmp_path / "en.jsonl", clips[:20])
    greek = write_manifest(
        tmp_path / "el.jsonl", [row | {"text": row["text"].translate(GREEK)} for row in clips[20:25]]
    )
    data = Data(train=[str(english), str(greek)], languages=["en", "el"], gamma=0.5)
    train = load_corpora(data, tmp_path, [], 0.02, None).train
    sizes, heard = (np.bincount(train.languages, weights * train.samples) for weights in (1, train.weights))
    assert (heard[0] / heard[1], heard.sum()) == pytest.approx((np.sqrt(sizes[0] / sizes[1]), sizes.sum()))

    sources = [f"data.{part}=[{english},{greek}]" for part in ("train", "valid")]
    options = [
        "data.languages=[en,el]",
        "init=bundled",
        "trainer.steps=2",
        "trainer.batch_seconds=9",
        "trainer.validations=1",
    ]
    assert run("train", *sources, *options, f"out={tmp_path}/run").status == 0
    refuses("transcribe", EXAMPLE, "--model", tmp_path / "run", saying="--language: el, en")
    assert "river" in run("transcribe", EXAMPLE, "--model", tmp_path / "run", "--language", "en", "--lm", BUNDLED).out
    text = run("transcribe", EXAMPLE, "--model", tmp_path / "run", "--language", "el").out
    assert text.strip()
    assert not set(text) & set(LABELS[3:])
    first, second = (weights_of(tmp_path / "run/model" / code) for code in ("en", "el"))
    assert {name for name in first if not np.array_equal(first[name], second[name])} == {"head.weight", "head.bias"}
    with pytest.raises(InputError, match="for the language en"):
        Recognizer(language="el")
