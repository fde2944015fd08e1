import numpy as np
import torch

from deepspeech import Recognizer
from deepspeech.folder import WEIGHTS, ModelFolder
from deepspeech.model.export import load_network
from tests.helpers import OPENING


def test_int8_is_smaller_and_hears_the_same(run, recognizer, speech, tmp_path):
    assert run("export", "--output", tmp_path / "small").status == 0
    small = Recognizer(tmp_path / "small")
    assert (small.folder.path / WEIGHTS).stat().st_size < 0.65 * (recognizer.folder.path / WEIGHTS).stat().st_size
    assert (small.decoder.alpha, small.decoder.beta) == (recognizer.decoder.alpha, recognizer.decoder.beta)
    assert small.transcribe(speech).text.startswith(OPENING)
    exact = np.exp(recognizer.backend(speech))
    assert 0 < np.abs(np.exp(small.backend(speech)) - exact).mean() < 2e-3

    with torch.no_grad():  # for fine-tuning and for a GPU
        widened = load_network(ModelFolder.open(tmp_path / "small"))
        probs = widened.log_probs(torch.tensor(speech)[None], torch.tensor([len(speech)]))[0][0].exp()
    assert np.abs(probs.numpy() - exact).mean() < 2e-3


def test_export_replaces_nothing(refuses, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    refuses("export", "--output", tmp_path, saying="exists already")
