"""How much of a real training run goes to the bare step, and how much to reading, augmentation and features.

Usage: python benchmarks/real_run.py data.train=DATA out=DIR trainer.steps=400 [other settings of `deepspeech train`]
"""

import sys
import time
from pathlib import Path

from deepspeech.training import launch, run
from deepspeech.training.checkpoint import NAME, Checkpoint
from deepspeech.training.config import Config
from deepspeech.training.step import Step


def job(config: Config) -> None:
    times, bare = [], Step.__call__

    def timed(*arguments):
        started = time.perf_counter()
        result = bare(*arguments)
        times.append(time.perf_counter() - started)
        return result

    Step.__call__ = timed
    run.train(config)
    path = Path(config.out, NAME)
    at = Checkpoint.parse(path.read_bytes(), path).position
    real, steps_alone = at.audio_seconds / at.seconds, at.audio_seconds / sum(times)
    print(f"{real:.0f} s of audio a second, of the bare step's {steps_alone:.0f}: {real / steps_alone:.0%}")


if __name__ == "__main__":
    launch.launch(sys.argv[1:], job, "real_run.py")
