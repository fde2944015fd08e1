import pytest
import torch

from deepspeech.kernels.clip import clip_, clip_reference


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_it_matches_the_reference(dtype):
    x, lengths = (15 * torch.randn(3, 5, 4, 9)).to(dtype).requires_grad_(), torch.tensor([5, 2, 0])
    found, expected = clip_(x.clone(), lengths=lengths), clip_reference(x, lengths=lengths)
    assert torch.equal(found, expected)
    upstream = torch.randn_like(x)
    assert torch.equal(*(torch.autograd.grad(y, x, upstream)[0] for y in (found, expected)))


def test_dropout_is_unbiased_seeded_and_fresh():
    x = torch.ones(4, 100, 500, requires_grad=True)
    torch.manual_seed(0)
    first, second = clip_(x.clone(), 0.2), clip_(x.clone(), 0.2)
    assert first.unique().tolist() == [0, 1.25]
    assert first.mean().item() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.04, abs=0.005)
    assert torch.equal(torch.autograd.grad(first.sum(), x)[0], first)
    torch.manual_seed(0)
    assert torch.equal(clip_(x.clone(), 0.2), first)
