"""The part of a step that has gradients: from a batch's inputs to each clip's loss."""

from torch import Tensor, nn

from deepspeech.model.network import Network
from deepspeech.training.config import Trainer
from deepspeech.training.losses import CTC, Loss
from deepspeech.training.parallel.time_split import split_logits
from deepspeech.training.parallel.world import World


class Objective(nn.Module):
    def __init__(self, network: Network, world: World, trainer: Trainer) -> None:
        super().__init__()
        self.network, self._world, self._trainer = network, world, trainer

    def logits(self, inputs: Tensor, lengths: Tensor, splits: bool = False) -> tuple[Tensor, Tensor]:
        """Also gives each clip's output frames."""
        network, pair = self.network, self._world.pair if splits else None
        with self._trainer.autocast(self._world.device):
            states, lengths = network.front_end.trained(inputs, lengths)
            logits = network(states, lengths) if pair is None else split_logits(network, states, lengths, pair)
        return logits.float(), network.output_frames(lengths)

    def forward(
        self, inputs: Tensor, lengths: Tensor, targets: Tensor, target_lengths: Tensor, loss: Loss = CTC
    ) -> Tensor:
        return loss(*self.logits(inputs, lengths, splits=True), targets, target_lengths)
