import pytest
import torch

from deepspeech.kernels import ctc, ctc_cpu
from deepspeech.kernels.ctc import ctc_loss, ctc_reference

CASES = {
    "repeated letters": (2, [30, 21, 9], [12, 7, 1]),
    "empty targets": (5, [9, 1, 0], [0, 0, 0]),
    "infeasible targets": (2, [6, 7, 30], [4, 4, 4]),
    "1,500 frames": (29, [1500], [300]),
    "5,000 classes": (5000, [20, 14], [9, 5]),
}


def check(case, kernels, device="cpu"):
    labels, frames, target_lengths = CASES[case]
    torch.manual_seed(0)
    logits, targets = (
        3 * torch.randn(len(frames), max(frames), labels),
        torch.randint(1, labels, (len(frames), max(target_lengths))),
    )
    rest, upstream = (targets, torch.tensor(frames), torch.tensor(target_lengths)), torch.rand(len(frames)) + 0.5

    def results(loss, leaf):
        losses = loss(leaf.requires_grad_().log_softmax(-1), *(tensor.to(leaf.device) for tensor in rest))
        return [result.double().cpu() for result in (losses, *torch.autograd.grad(losses, leaf, upstream.to(losses)))]

    expected = results(ctc_reference, logits.double())
    assert expected[0].isinf().any() == (case == "infeasible targets")
    found = results(lambda *arguments: ctc_loss(*arguments, kernels), logits.to(device))
    torch.testing.assert_close(found, expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("case", CASES)
def test_the_cpu_loss_matches_float64(case):
    check(case, ctc_cpu)


@pytest.mark.parametrize("case", CASES)
def test_the_triton_loss_matches_float64(triton_device, case):
    from deepspeech.kernels import ctc_triton

    check(case, ctc_triton, triton_device)


def test_the_triton_loss_is_trusted_only_if_right(triton_device, monkeypatch):
    assert ctc.triton_is_trusted.__wrapped__(torch.device(triton_device), 3)
    monkeypatch.setattr("deepspeech.kernels.ctc_triton.backward", lambda *tensors: None)
    assert not ctc.triton_is_trusted.__wrapped__(torch.device(triton_device), 3)


def test_nan_reaches_its_own_clips_loss_only():
    log_probs = torch.randn(2, 9, 4).log_softmax(-1)
    log_probs[1, 4] = torch.nan
    losses = ctc_loss(log_probs, torch.tensor([[1, 2], [1, 2]]), torch.tensor([9, 9]), torch.tensor([2, 2]))
    assert losses.isfinite().tolist() == [True, False]


def test_labels_out_of_range_never_reach_compiled_code():
    with pytest.raises(ValueError, match="out of range"):
        ctc_loss(torch.zeros(1, 5, 3), torch.tensor([[3]]), torch.tensor([5]), torch.tensor([1]))
