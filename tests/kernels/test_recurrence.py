import pytest
import torch

from deepspeech.kernels import recurrence
from deepspeech.kernels.recurrence import recur, recur_reference
from deepspeech.kernels.scan import scan_products
from deepspeech.kernels.scan_cpu import scan_cpu


def check(scanner, batch, blocks, units, ahead, dtype=torch.float32, device="cpu", steps=7):
    torch.manual_seed(0)
    x, initial = 9 * torch.randn(batch, steps, blocks, units), 3 * torch.rand(batch, blocks, units)
    leaves = [x.to(dtype), torch.randn(blocks, units, units) / units**0.5, initial.to(dtype)]
    lengths, upstream = steps - torch.arange(batch) * 3 % (steps + 1), torch.randn_like(x)

    def results(function, tensors):
        x, weights, initial = (tensor.requires_grad_() for tensor in tensors)
        states = function(x, weights, lengths.to(x.device), ahead, initial)
        return [states, *torch.autograd.grad(states, (x, weights, initial), upstream.to(states))]

    found = results(lambda *arguments: recur(*arguments, scanner), [leaf.to(device, copy=True) for leaf in leaves])
    expected = results(recur_reference, [leaf.double() for leaf in leaves])
    assert expected[0].max() == 20
    for ours, plain in zip(found, expected, strict=True):
        # In bfloat16, rounding moves a few states across the clip's corners, which switches their gradients.
        assert (ours.cpu() - plain).norm() <= (1e-5 if dtype == torch.float32 else 0.12) * plain.norm()


@pytest.mark.parametrize("scanner", [scan_cpu, scan_products])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("batch", "blocks", "units", "ahead"), [(9, 4, 64, 2), (1, 1, 32, 0), (4, 3, 96, 3)])
def test_cpu_paths_match_the_reference(scanner, dtype, batch, blocks, units, ahead):
    check(scanner, batch, blocks, units, ahead, dtype)


def test_a_single_step():
    check(None, 5, 2, 32, 1, steps=1)


@pytest.mark.parametrize(("batch", "blocks", "units", "ahead"), [(19, 2, 64, 1), (3, 2, 24, 0), (3, 2, 136, 1)])
def test_triton_matches_the_reference(triton_device, batch, blocks, units, ahead):
    from deepspeech.kernels.scan_triton import scan_triton

    check(scan_triton, batch, blocks, units, ahead, device=triton_device)
    if triton_device == "cuda":  # the interpreter has no bfloat16 products
        check(scan_triton, batch, blocks, units, ahead, torch.bfloat16, triton_device)


def test_a_kernel_is_trusted_only_if_it_runs_and_is_right(triton_device, monkeypatch):
    def trusted():
        return recurrence.triton_is_trusted.__wrapped__(torch.device(triton_device), torch.float32, 2, 16)

    assert trusted()
    monkeypatch.setattr(recurrence, "_scan_triton", lambda scan: scan_products(scan._replace(gate=None)))
    assert not trusted()
    monkeypatch.setattr(recurrence, "_scan_triton", lambda scan: __import__("no_triton_here"))
    assert not trusted()
