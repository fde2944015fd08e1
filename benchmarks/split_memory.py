"""The activations that each device keeps for the backward pass, with and without the time split, in bf16.

Usage: torchrun --nproc-per-node 2 benchmarks/split_memory.py
"""

from collections.abc import Callable
from functools import partial

import torch

from deepspeech.model import NETWORKS
from deepspeech.training.parallel.time_split import split_logits
from deepspeech.training.parallel.world import World

SECONDS = 10


def saved_bytes(forward: Callable, clips: int, bins: int, device: torch.device) -> int:
    storages = {}

    def note(tensor: torch.Tensor) -> torch.Tensor:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor.detach()

    with torch.autocast(device.type, torch.bfloat16), torch.autograd.graph.saved_tensors_hooks(note, lambda x: x):
        forward(
            torch.randn(clips, 100 * SECONDS, bins, device=device), torch.full((clips,), 100 * SECONDS, device=device)
        )
    return sum(storage.nbytes() for storage in storages.values())


def main() -> None:
    world = World.from_environment("auto", time_split=True)
    with world.connected():
        for kind in ("compact", "paper", "vgg"):
            network = NETWORKS[kind](29).to(world.device)
            for title, forward in (("alone", network), ("split", partial(split_logits, network, pair=world.pair))):
                # The difference between two batch sizes leaves out the weights.
                one, two = (saved_bytes(forward, clips, network.front_end.width, world.device) for clips in (1, 2))
                if world.leads:
                    print(f"{kind}, {title}: {(two - one) / SECONDS / 1e6:.2f} MB for each second of audio")


if __name__ == "__main__":
    main()
