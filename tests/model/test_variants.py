import numpy as np
import pytest
import torch

from deepspeech.acoustic.onnx_backend import OnnxAcoustic
from deepspeech.folder import Settings
from deepspeech.model import build_network
from deepspeech.model.export import save_network
from deepspeech.model.low_rank import factored
from deepspeech.model.units import REDUCTIONS, Unit
from deepspeech.model.vgg import Layer

SMALL = {"width": 32, "depth": 1, "units": 16}
VARIANTS = [
    {"kind": "vgg", "layers": 10, "channels": 2, "scales": 3, "unit": "pnorm", "input_transform": True, **SMALL},
    {"kind": "compact", "unit": "soft_maxout", "rank": 8, **SMALL},
    {"kind": "paper", "width": 32, "unit": "maxout", "group": 3, "rank": 8, "input_transform": True},
]


def shaken(settings):
    torch.manual_seed(0)
    network = build_network(settings, 3)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.03 * torch.randn_like(parameter)
    return network


@pytest.mark.parametrize("settings", VARIANTS, ids=lambda settings: settings["kind"])
def test_each_exports_and_ignores_its_batch(settings, speech, tmp_path):
    network, clips = shaken(settings).eval(), [speech[4000:][:length] for length in (16000, 9999, 5441, 1600, 3040)]
    onnx = OnnxAcoustic(save_network(network, Settings(settings, ["", " ", "a"], 0.02), tmp_path))
    samples = torch.nn.utils.rnn.pad_sequence([torch.tensor(clip) for clip in clips], batch_first=True)
    with torch.no_grad():
        rows, _ = network.log_probs(samples, torch.tensor([len(clip) for clip in clips]))
    for clip, row in zip(clips, rows, strict=True):
        np.testing.assert_allclose(onnx(clip), row[: network.output_frames(len(clip) // 160)], atol=1e-3)


def test_batch_normalization_leaves_out_the_padding():
    features, frames, outputs = torch.randn(2, 40, 80), torch.tensor([40, 17]), []
    features[1, 17:] = 0
    for padding in (0, 200):
        network = shaken(VARIANTS[0]).train()
        outputs.append(
            (network(torch.nn.functional.pad(features, (0, 0, 0, padding)), frames)[0, :20], network.state_dict())
        )
    torch.testing.assert_close(*outputs, atol=1e-4, rtol=1e-4)
    assert network.stages[0][0].norm.mean.abs().max() > 0


def test_scales_see_the_window_at_several_strides():
    x, layer = torch.zeros(1, 21, 5, 1), Layer(1, 16, scales=3).eval()
    x[0, 10] = 1
    assert (layer(x, torch.tensor([21]))[0].flatten(1).any(1).nonzero()[:, 0] - 10).tolist() == [-4, -2, -1, 0, 1, 2, 4]


def test_the_front_sees_no_further_than_its_margin():
    network, features = shaken(VARIANTS[0]).eval(), torch.randn(1, 200, 80, requires_grad=True)
    network.front(features, torch.tensor([200]))[0, 25].sum().backward()
    seen = features.grad[0].any(1).nonzero()[:, 0] // network.stride - 25
    assert network.margin - 2 <= seen.abs().max() <= network.margin


def test_units_reduce_each_group():
    x = torch.tensor([[0.3, -0.6, -0.4, -0.8]])
    expected = {"maxout": [0.3, -0.6], "soft_maxout": np.logaddexp([0.3, -0.6], [-0.4, -0.8]), "pnorm": [0.5, 1.0]}
    for name in REDUCTIONS:
        assert Unit(name, 2)(x)[0].tolist() == pytest.approx(expected[name], abs=1e-6)
        assert Unit(name, 2)(100 * x).square().mean() == pytest.approx(1)


def test_factoring_keeps_the_largest_singular_values():
    whole, thin = (shaken({"kind": "paper", "width": 64, "rank": rank}) for rank in (None, 8))
    thin.load_state_dict(factored(whole.state_dict(), thin))
    error = (thin.second.up.weight @ thin.second.down.weight - whole.second.weight).square().sum()
    torch.testing.assert_close(error, torch.linalg.svdvals(whole.second.weight)[8:].square().sum())
    assert torch.equal(thin.second.up.bias, whole.second.bias)


def test_the_low_rank_recipe_halves_the_paper_network():
    whole, thin = (
        sum(map(torch.numel, build_network({"kind": "paper", "rank": x}, 29).parameters())) for x in (None, 256)
    )
    assert thin < whole / 2
