"""Files that earlier releases wrote. They are never regenerated; the expected values are those releases' own."""

import json
import shutil
from pathlib import Path

import pytest

from deepspeech import Recognizer, lm
from deepspeech.folder import ModelFolder
from deepspeech.model.export import load_network
from tests.helpers import DEMO_VALID

FIRST, SECOND = (Path(__file__).parent / release for release in ("0.1.0", "0.2.0"))


@pytest.mark.parametrize("name", ["whole.lm", "half.lm"])
def test_language_models(name):
    assert lm.load(FIRST / name).score("the cat sat on the log") == pytest.approx(-1.52386, abs=2e-3)


def test_a_model_folder(speech):
    assert Recognizer(FIRST / "model").backend(speech)[50, :3] == pytest.approx([-4.1806, -2.8290, -3.5053], abs=1e-3)
    assert len(load_network(ModelFolder.open(FIRST / "model")).blocks) == 1


def test_an_int8_model_folder(speech):
    log_probs = Recognizer(SECOND / "int8").backend(speech)
    assert log_probs[50, :3] == pytest.approx([-3.939, -4.090, -3.349], abs=0.02)


def test_quantized_and_recurrent_language_models(run, tmp_path):
    assert lm.load(SECOND / "quantized.lm").score("the cat sat on the log") == pytest.approx(-1.78061, abs=1e-4)
    (tmp_path / "a.txt").write_text("the cat sat on the log")
    figures = json.loads(run("lm", "eval", SECOND / "rnn", tmp_path / "a.txt", "--json").out)
    assert figures["perplexity"] == pytest.approx(5.227, abs=2e-3)


def test_a_checkpoint_resumes_to_that_releases_result(run, tmp_path, no_export):
    shutil.copy(FIRST / "checkpoint.safetensors", tmp_path)
    sizes = ["model.width=8", "model.depth=1", "model.units=8", "trainer.steps=4", "trainer.batch_seconds=8"]
    options = ["trainer.validations=1", "trainer.precision=fp32", "trainer.device=cpu"]
    status, _, err = run("train", f"data.train={DEMO_VALID}", *sizes, *options, f"out={tmp_path}")
    assert (status, "Resuming at step 2" in err) == (0, True)
    ours, theirs = (ModelFolder.open(path).weights() for path in (tmp_path, FIRST / "model"))
    assert ours["head.weight"] == pytest.approx(theirs["head.weight"], abs=1e-5)
