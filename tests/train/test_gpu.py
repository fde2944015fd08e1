import pytest
import torch

from deepspeech import Recognizer
from deepspeech.audio import read
from deepspeech.kernels.ctc import ctc_loss
from deepspeech.model import build_network
from deepspeech.training.config import Trainer
from deepspeech.training.optimizers import AdamW
from deepspeech.training.parallel.world import World
from deepspeech.training.step import Step
from tests.helpers import EXAMPLE

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def random_batch(bins):
    frames, letters = torch.tensor([96, 80, 33]), torch.tensor([7, 5, 0])
    return [tensor.cuda() for tensor in (torch.randn(3, 96, bins), frames, torch.randint(1, 9, (3, 7)), letters)]


def test_cuda_transcribes_like_the_cpu(recognizer):
    assert Recognizer("bundled", device="cuda").transcribe(EXAMPLE).text == recognizer.transcribe(EXAMPLE).text


def test_cuda_batches_shrink_to_the_free_memory():
    backend, clips = Recognizer("bundled", device="cuda").backend, [read(EXAMPLE)] * 200
    expected = backend(clips[0])
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 1e8) / torch.cuda.mem_get_info()[1])
    try:
        outputs = backend.many(clips)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > 0
    assert [x.argmax(1).tolist() for x in outputs] == [expected.argmax(1).tolist()] * 200


def test_the_cuda_loss_never_waits_for_the_host():
    logits, *rest = random_batch(9)
    frames, targets, letters = rest
    try:
        for mode in ("default", "error"):  # the first call checks the kernel, and does wait
            torch.cuda.set_sync_debug_mode(mode)
            (grad,) = torch.autograd.grad(
                ctc_loss(logits.requires_grad_().log_softmax(-1), targets, frames, letters).sum(), logits
            )
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert grad.any()


@pytest.mark.parametrize("settings", [{"kind": "compact", "depth": 2}, {"kind": "paper", "width": 256}])
def test_cuda_graphs_train_like_plain_steps(settings):
    results = []
    for graphs in (False, True):
        torch.manual_seed(0)
        network = build_network(settings, 9).cuda()
        step = Step(network, AdamW(), Trainer(cuda_graphs=graphs), World(torch.device("cuda", 0)))
        results.append([step(*random_batch(network.front_end.width), 12, 1e-4)[0] for _ in range(4)])
    assert step.gradients.trusted
    torch.testing.assert_close(*results, rtol=0.02, atol=0.02)


def test_a_cuda_run_learns(run, tmp_path, no_export):
    status, _, err = run(
        "train", "experiment=demo", "augment=strong", "trainer.steps=400", "trainer.device=cuda", f"out={tmp_path}"
    )
    assert (status, "slower PyTorch path" in err) == (0, False)
    assert float(err.rpartition("CER ")[2].partition("%")[0]) < 30
