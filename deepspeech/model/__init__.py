"""The networks, in PyTorch."""

from typing import Any

from deepspeech.model.compact import Compact
from deepspeech.model.network import Network
from deepspeech.model.paper import Paper

NETWORKS: dict[str, type[Network]] = {"compact": Compact, "paper": Paper}


def build_network(settings: dict[str, Any], labels: int) -> Network:
    """A network from its `kind` and that class's arguments, as conf/model and model.json hold them."""
    arguments = dict(settings)
    return NETWORKS[arguments.pop("kind")](labels, **arguments)
