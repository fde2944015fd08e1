"""The networks, in PyTorch."""

from collections.abc import Callable
from typing import Any

import torch

from deepspeech.model.compact import Compact
from deepspeech.model.low_rank import factorize
from deepspeech.model.network import Network
from deepspeech.model.paper import Paper
from deepspeech.model.tandem import Tandem
from deepspeech.model.vgg import Vgg

NETWORKS: dict[str, Callable[..., Network]] = {"compact": Compact, "paper": Paper, "vgg": Vgg, "tandem": Tandem}
# Settings that every network takes, with their types and defaults.
ADDITIONS = (("rank", int | None, None), ("input_transform", bool, False))


def build_network(settings: dict[str, Any], labels: int) -> Network:
    """A network from its `kind` and that class's arguments, as conf/model and model.json hold them."""
    arguments = dict(settings)
    rank, input_transform = (arguments.pop(name, default) for name, _, default in ADDITIONS)
    network = NETWORKS[arguments.pop("kind")](labels, **arguments)
    if rank:
        factorize(network, rank)
    if input_transform:
        network.input_transform = torch.nn.Parameter(torch.zeros(network.front_end.width, network.front_end.width))
    return network
