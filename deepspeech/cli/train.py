from typing import TYPE_CHECKING

import typer

from deepspeech.errors import require_training

if TYPE_CHECKING:
    from deepspeech.training.config import Config

KILLED = 128  # shells add the signal's number to this


def train(context: typer.Context) -> None:
    """Train a model, or resume a run."""
    require_training("training")
    from deepspeech.training import launch, run

    def job(config: "Config") -> None:
        if signal := run.train(config):
            raise SystemExit(KILLED + signal)

    launch.launch(context.args, job, "deepspeech train")


def augment(context: typer.Context) -> None:
    """Write augmented clips to listen to. Takes the settings of train."""
    require_training("augmentation")
    from deepspeech.training import launch, samples

    launch.launch(context.args, samples.write_samples, "deepspeech augment")
