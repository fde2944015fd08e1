"""The processes of a run under torchrun, or the one process of a run without it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from deepspeech.errors import InputError
from deepspeech.kernels.devices import find_device

PATIENCE = timedelta(hours=12)  # another host may still be decoding its audio; torchrun ends a run whose rank dies


@dataclass
class World:
    device: torch.device
    rank: int = 0
    size: int = 1
    split: int = 1  # processes that share each clip: 2 under the time split
    pair: Any = None  # their group
    hosts: Any = None  # a group of all, for small values in host memory
    local_size: int = 1  # processes on this host
    keeps_checkpoint: bool = True  # one process on each disk does

    @staticmethod
    def from_environment(device: str, time_split: bool) -> "World":
        rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        if time_split and size % 2:
            raise InputError("parallel=time_split needs an even number of processes: use torchrun --nproc-per-node 2")
        own, local_size = (int(os.environ.get(*x)) for x in (("LOCAL_RANK", 0), ("LOCAL_WORLD_SIZE", 1)))
        return World(find_device(device, own), rank, size, 2 if time_split else 1, local_size=local_size)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def shard(self) -> tuple[int, int]:
        """Which share of each batch is this process's, and of how many."""
        return self.rank // self.split, self.size // self.split

    @contextmanager
    def connected(self) -> Iterator[None]:
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
        if self.size == 1:
            yield
            return
        dist.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        self.hosts = dist.new_group(backend="gloo", timeout=PATIENCE)
        if self.split > 1:
            self.pair, _ = dist.new_subgroups(self.split)
        yield
        # Not after a failure: with the others in a collective it would wait for ever, and hide the cause.
        self.pair = self.hosts = None
        dist.destroy_process_group()

    def wait_for_all(self) -> None:
        """With more patience than NCCL has in a step."""
        self.add_up([0])

    def add_up(self, values: Sequence[float]) -> list[float]:
        if self.size == 1:
            return list(values)
        total = torch.tensor(values, dtype=torch.float64)
        dist.all_reduce(total, group=self.hosts)
        return total.tolist()

    def agrees_on(self, data: bytes) -> bool:
        return not self.add_up([self.from_rank(0, data) != data])[0]

    def gathered(self, value: float) -> list[float]:
        """Each rank's."""
        return self.add_up([value if rank == self.rank else 0 for rank in range(self.size)])

    def from_rank(self, source: int, data: bytes) -> bytes:
        """That rank's bytes, so that hosts need share no disk."""
        if self.size == 1:
            return data
        (length,) = self.add_up([len(data) if self.rank == source else 0])
        buffer = bytearray(data if self.rank == source else int(length))
        if buffer:
            dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), source, group=self.hosts)
        return bytes(buffer)
