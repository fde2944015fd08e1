from typing import TYPE_CHECKING

import typer

from deepspeech.errors import require_extra

if TYPE_CHECKING:
    from deepspeech.train.config import Config

MODULES = ("torch", "hydra", "onnx", "onnxscript", "tensorboard", "filelock", "soundfile")
KILLED = 128  # shells add the signal's number to this


def train(context: typer.Context) -> None:
    """Train a model, or resume a run."""
    require_extra("train", "training", *MODULES)
    from deepspeech.train import launch, run

    def job(config: "Config") -> None:
        if signal := run.train(config):
            raise SystemExit(KILLED + signal)

    launch.launch(context.args, job, "deepspeech train")


def augment(context: typer.Context) -> None:
    """Write augmented clips to listen to. Takes the settings of train."""
    require_extra("train", "augmentation", *MODULES)
    from deepspeech.train import launch, samples

    launch.launch(context.args, samples.write_samples, "deepspeech augment")
