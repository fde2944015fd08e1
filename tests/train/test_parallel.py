"""Real processes under torchrun, over gloo on the loopback address. This file is also their script."""

import os
import subprocess
import sys
import time

import psutil
import pytest
import torch
from safetensors.torch import load_file

from deepspeech.model import build_network
from deepspeech.model.front_end import within
from deepspeech.training.checkpoint import NAME
from deepspeech.training.config import Trainer
from deepspeech.training.optimizers import AdamW
from deepspeech.training.parallel.world import World
from deepspeech.training.step import Step
from tests.helpers import torchrun, write_manifest

NETWORKS = [{"kind": "compact", "width": 64, "depth": 2, "units": 32}, {"kind": "paper", "width": 40, "dropout": 0.0}]
# Odd and even, clips that end before, at and after the midpoint, and a batch too short to reach the second device.
FRAMES = [[83, 41, 44, 45, 9], [64, 63, 33], [3, 2]]


def losses_and_gradients(settings, lengths, world, shard):
    torch.manual_seed(0)
    network, frames = build_network(settings, 5), torch.tensor(lengths)
    for parameter in network.parameters():  # residual branches start at zero, which would hide the recurrence
        parameter.data += 0.03 * torch.randn_like(parameter)
    features = torch.randn(len(frames), max(lengths), network.front_end.width) * within(frames, max(lengths))[..., None]
    batch = (features, frames, torch.randint(1, 5, (len(frames), 9)), frames // 10)
    step = Step(network, AdamW(), Trainer(precision="fp32"), world)
    losses = step.gradients(*(tensor[shard[0] :: shard[1]] for tensor in batch), torch.tensor(0.1))
    return losses, [parameter.grad for parameter in network.parameters()]


def compare_with_one_process(time_split, encoder):
    world = World.from_environment("cpu", time_split)
    with world.connected():
        for settings in [*NETWORKS, NETWORKS[0] | {"kind": "tandem", "encoder": encoder, "dropout": 0.0}]:
            for lengths in FRAMES:
                losses, grads = losses_and_gradients(settings, lengths, World(world.device), (0, 1))
                expected = losses[world.shard[0] :: world.shard[1]], grads
                torch.testing.assert_close(
                    losses_and_gradients(settings, lengths, world, world.shard), expected, atol=1e-4, rtol=1e-4
                )
        print("equal")


@pytest.mark.parametrize(("processes", "mode"), [(2, "data"), (2, "time_split"), (4, "time_split")])
def test_losses_and_gradients_equal_one_processs(processes, mode, whisper):
    assert torchrun(processes, __file__, mode, whisper).stdout.count("equal") == processes


def test_four_processes_with_uneven_shards_train_like_one(run, small_run, clips, tmp_path, no_export):
    # Three clips of one length, in batches of two, leave a batch with nothing for the second pair.
    data = write_manifest(tmp_path / "a.jsonl", [clip | {"offset": 0, "duration": 1.4} for clip in clips[:3]])
    arguments = [
        *small_run,
        f"data.train={data}",
        "trainer.steps=4",
        "trainer.precision=fp32",
        "optimizer=nesterov",
        "augment=none",
    ]
    alone = run(*arguments, "trainer.batch_seconds=3", f"out={tmp_path}/one")
    split = torchrun(
        4, "-m", "deepspeech", *arguments, "trainer.batch_seconds=1.5", "parallel=time_split", f"out={tmp_path}/four"
    )
    torch.testing.assert_close(*(load_file(tmp_path / name / NAME) for name in ("four", "one")), atol=1e-5, rtol=1e-3)
    rates = [
        [line.partition("greedy")[2] for line in err.splitlines() if "greedy" in line]
        for err in (alone.err, split.stderr)
    ]
    assert rates[0] == rates[1] != []
    assert len(list((tmp_path / "four/logs").iterdir())) == 1


def agent(port, *arguments, log):
    """torchrun for one host of two, which restarts its process when the hosts change."""
    command = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--max-restarts=3", "--rdzv-backend=c10d"]
    command += [f"--rdzv-endpoint=127.0.0.1:{port}", "--rdzv-id=run", "--local-addr=127.0.0.1"]
    command += ["--rdzv-conf=is_host=0,keep_alive_interval=1,last_call_timeout=1", "-m", "deepspeech", *arguments]
    with log.open("a") as file:
        return subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, stdout=file, stderr=file)


def test_two_hosts_go_on_from_the_checkpoint_after_the_leader_is_lost(run, small_run, clips, tmp_path, no_export):
    data = write_manifest(tmp_path / "a.jsonl", [clip | {"offset": 0, "duration": 1.4} for clip in clips[:14]])
    arguments = [*small_run, "trainer.steps=60", "trainer.precision=fp32", "optimizer=nesterov", "augment=none"]
    arguments += ["trainer.checkpoint_minutes=0.001", "trainer.batch_seconds=3", f"data.train={data}"]
    store = torch.distributed.TCPStore("127.0.0.1", 0, is_master=True, wait_for_workers=False)
    log, deadline = tmp_path / "log", time.monotonic() + 240
    hosts = {name: agent(store.port, *arguments, f"out={tmp_path / name}", log=log) for name in "ab"}
    try:
        while not all((tmp_path / name / NAME).exists() for name in hosts):
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)
        leader = next(name for name in hosts if (tmp_path / name / "logs").exists())
        kill(hosts.pop(leader))
        hosts["c"] = agent(store.port, *arguments, f"out={tmp_path}/c", log=log)  # a new host, with an empty disk
        assert [host.wait(240) for host in hosts.values()] == [0, 0], log.read_text()
    finally:
        for host in hosts.values():
            kill(host)
    assert "Resuming at step" in log.read_text()
    run(*arguments, "trainer.batch_seconds=6", f"out={tmp_path}/one")
    torch.testing.assert_close(*(load_file(tmp_path / name / NAME) for name in ("c", "one")), atol=1e-4, rtol=1e-2)


def kill(process):
    if process.poll() is None:
        for part in [*psutil.Process(process.pid).children(recursive=True), process]:
            part.kill()
    process.wait()


if __name__ == "__main__":
    compare_with_one_process(sys.argv[1] == "time_split", sys.argv[2])
