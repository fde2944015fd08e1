"""Training speed against stock PyTorch, in seconds of audio a second, on a CPU or a GPU.

Usage: python benchmarks/training.py [--device cuda] [--networks compact paper] [--batches 4 16]

A step is the forward pass, CTC, the backward pass, gradient clipping and fused AdamW, on random
features of 6 to 8 s. The baseline is the fastest of its variants. It runs in this process, so it
shares our allocator setting, which speeds it up too.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product

import stock
import torch
import torch.nn.functional as F
from common import describe_machine, fastest, print_header, print_row
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from deepspeech.kernels.ctc import ctc_loss
from deepspeech.kernels.devices import find_device, has_fast_bfloat16
from deepspeech.model import NETWORKS
from deepspeech.training.config import Trainer
from deepspeech.training.optimizers import AdamW, Muon
from deepspeech.training.parallel.world import World
from deepspeech.training.step import Step

LABELS, FRAMES, FRAMES_PER_LETTER, RATE = 29, 800, 7, 1e-5
STOCK = {"compact": (stock.Compact, (256, 64)), "paper": (stock.Paper, (2048,))}


def timed(function: Callable[[], object], device: torch.device, budget: float) -> float:
    def run() -> None:
        function()
        if device.type == "cuda":
            torch.cuda.synchronize()

    return fastest(run, budget)


def stock_step(network: nn.Module, mixed: bool, features, frames, targets, target_lengths) -> Callable[[], None]:
    optimizer, frames, target_lengths = (
        torch.optim.AdamW(network.parameters(), RATE, fused=True),
        frames.cpu(),
        target_lengths.cpu(),
    )

    def step() -> None:
        with torch.autocast(features.device.type, torch.bfloat16, mixed):
            logits, lengths = network(features, frames)
        optimizer.zero_grad()
        F.ctc_loss(logits.float().log_softmax(-1).transpose(0, 1), targets, lengths, target_lengths).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()

    return step


def matrix_rate(device: torch.device) -> float:
    size, dtype = (
        8192 if device.type == "cuda" else 2048,
        torch.bfloat16 if has_fast_bfloat16(device) else torch.float32,
    )
    matrix = torch.randn(size, size, device=device, dtype=dtype)
    return 2 * size**3 / timed(lambda: matrix @ matrix.T, device, 1)


def flops_per_frame(kind: str) -> float:
    """Of the matrix products and convolutions in both passes, counted on plain parts."""
    network = NETWORKS[kind](LABELS)
    features, frames = torch.zeros(1, FRAMES, network.front_end.width), torch.tensor([FRAMES])
    with FlopCounterMode(display=False) as counter:
        network.body(network.front(features, frames), partial(torch.einsum, "btki,kij->btkj")).sum().backward()
    return counter.get_total_flops() / FRAMES


def whole_steps(kind: str, size: int, device: torch.device, peak: float) -> None:
    network, frames = NETWORKS[kind](LABELS).to(device), torch.linspace(FRAMES, 0.75 * FRAMES, size).long().to(device)
    features = torch.randn(size, FRAMES, network.front_end.width, device=device)
    batch = (
        features,
        frames,
        torch.randint(1, LABELS, (size, FRAMES // FRAMES_PER_LETTER), device=device),
        frames // FRAMES_PER_LETTER,
    )
    variants, (build, all_units) = {}, STOCK[kind]
    precisions = (True, False) if has_fast_bfloat16(device) else (False,)  # emulated, a step takes minutes
    for units, packed, mixed in product(all_units, (True, False), precisions):
        name = f"{units} units, {'packed' if packed else 'padded'}, {'bf16' if mixed else 'fp32'}"
        variants[name] = stock_step(build(LABELS, units, packed).to(device), mixed, *batch)
    trials = {name: timed(step, device, 1) for name, step in variants.items()}
    finalists = sorted(trials, key=trials.get)[:2]
    recipes = {"AdamW": AdamW(), **({"Muon": Muon()} if kind == "compact" else {})}
    steps = {
        name: partial(Step(network, recipe, Trainer(), World(device)), *batch, 1000, RATE)
        for name, recipe in recipes.items()
    }
    steps |= {name: variants[name] for name in finalists}
    rounds = [
        {name: timed(step, device, 1) for name, step in steps.items()} for _ in range(4)
    ]  # in turn, to share any noise
    speed = {name: frames.sum().item() / 100 / min(times[name] for times in rounds) for name in steps}
    best = max(finalists, key=speed.get)
    share = flops_per_frame(kind) * 100 * speed["AdamW"] / peak  # work on padding does not count
    muon = f"{speed['Muon']:,.0f}" if "Muon" in speed else ""
    print_row(
        kind,
        size,
        f"{speed[best]:,.1f} ({best})",
        f"{speed['AdamW']:,.1f}",
        f"{speed['AdamW'] / speed[best]:.2f}x",
        f"{share:.0%}",
        muon,
    )


def losses(size: int, frames: int, labels: int, device: torch.device) -> None:
    count = min(frames // 4, 255)  # cuDNN takes no more labels
    logits = torch.randn(size, frames, labels, device=device, requires_grad=True)
    time_major = logits.detach().transpose(0, 1).contiguous().requires_grad_()
    targets = torch.randint(1, labels, (size, count), device=device)
    lengths, target_lengths = torch.full((size,), frames), torch.linspace(count, count // 2, size).long()
    joined = torch.cat([row[:n] for row, n in zip(targets.cpu(), target_lengths, strict=True)]).int()
    on_device = (targets, lengths.to(device), target_lengths.to(device))

    def run(loss: Callable, leaf: torch.Tensor, *arguments) -> float:
        return timed(lambda: torch.autograd.grad(loss(leaf.log_softmax(-1), *arguments).sum(), leaf), device, 1)

    times = [run(partial(F.ctc_loss, reduction="none"), time_major, targets, lengths, target_lengths)]
    if device.type == "cuda":  # int32 arguments on the host select cuDNN
        times.append(
            run(partial(F.ctc_loss, reduction="none"), time_major, joined, lengths.int(), target_lengths.int())
        )
    own = run(ctc_loss, logits, *on_device)
    print_row(
        f"{size} x {frames} x {labels}", f"{1e3 * min(times):.2f}", f"{1e3 * own:.2f}", f"{min(times) / own:.1f}x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--networks", nargs="*", default=list(STOCK))
    parser.add_argument("--batches", nargs="+", type=int)
    arguments = parser.parse_args()
    device = find_device(arguments.device)
    describe_machine("torch", "numba")
    Step(
        NETWORKS["compact"](LABELS).to(device), AdamW(), Trainer(), World(device)
    )  # sets the allocator, for both sides
    peak = matrix_rate(device)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    print(f"{name}: {peak / 1e9:,.0f} GFLOP/s in a large product\n")
    print_header("Network", "Clips", "Stock", "Ours", "Ratio", "Share of the matrix rate", "Ours with Muon")
    for kind, size in product(
        arguments.networks, arguments.batches or ((16, 128) if device.type == "cuda" else (4, 16))
    ):
        whole_steps(kind, size, device, peak)
    print()
    print_header("CTC: clips x frames x labels", "PyTorch, ms", "Ours, ms", "Ratio")
    for shape in ((4, 200, 29), (32, 400, 29), (32, 1500, 29), (16, 400, 5000)):
        losses(*shape, device)


if __name__ == "__main__":
    main()
