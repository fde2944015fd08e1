import numpy as np
import pytest
import torch

from deepspeech.acoustic.onnx_backend import OnnxAcoustic
from deepspeech.acoustic.torch_backend import TorchAcoustic
from deepspeech.folder import GRAPH, ModelFolder, Settings
from deepspeech.model import build_network
from deepspeech.model.export import load_network, save_network
from deepspeech.model.layers import dropped

PAPER = {"kind": "paper", "width": 48}
LENGTHS = [16000, 9999, 5441, 1600, 3040]


def in_one_batch(network, clips):
    samples = torch.nn.utils.rnn.pad_sequence([torch.tensor(clip) for clip in clips], batch_first=True)
    with torch.no_grad():
        return network.log_probs(samples, torch.tensor([len(clip) for clip in clips]))[0].numpy()


@pytest.fixture(params=["bundled", "paper"])
def folder(request, tmp_path):
    if request.param == "bundled":
        return ModelFolder.open("bundled")
    return save_network(build_network(PAPER, 3), Settings(PAPER, ["", " ", "é"], 0.02), tmp_path)


def test_a_clip_gives_one_output_alone_in_a_batch_and_under_onnx(folder, speech):
    clips, onnx, plain = (
        [speech[4000:][:length] for length in LENGTHS],
        OnnxAcoustic(folder),
        TorchAcoustic(folder, "cpu"),
    )
    for clip, row in zip(clips, in_one_batch(load_network(folder), clips), strict=True):
        alone = plain(clip)
        assert len(alone) * folder.settings.frame_seconds == pytest.approx(len(clip) / 16000, abs=0.04)
        np.testing.assert_allclose(row[: len(alone)], alone, atol=1e-3)
        np.testing.assert_allclose(onnx(clip), alone, atol=1e-3)
    graph = (folder.path / GRAPH).read_bytes()
    assert len(graph) < 300_000  # the weights are stored once
    assert b".py" not in graph


@pytest.mark.parametrize(("kind", "millions"), [("paper", 31.5), ("compact", 3.5)])
def test_sizes(kind, millions):
    assert sum(p.numel() for p in build_network({"kind": kind}, 29).parameters()) / 1e6 == pytest.approx(
        millions, abs=0.1
    )


def test_dropout_keeps_the_mean_and_drops_its_share():
    torch.manual_seed(0)
    x = dropped(torch.ones(301, 333), 0.1)
    assert (x.mean().item(), (x == 0).float().mean().item()) == pytest.approx((1, 0.1), abs=0.005)
