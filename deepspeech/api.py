"""Training and evaluation from Python."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepspeech.errors import require_training
from deepspeech.files import PathLike

if TYPE_CHECKING:
    from deepspeech.evaluation.run import Evaluation
    from deepspeech.recognize import Recognizer
    from deepspeech.training.config import Config


@dataclass(frozen=True)
class Trained:
    model: Path
    steps: int
    seconds: float
    wer: float | None  # greedy, on the validation set
    cer: float | None


def train(*overrides: str, **settings: Any) -> Trained:
    """Run or resume, as `deepspeech train` does. Settings are its strings, or keywords that nest as dictionaries."""
    require_training("training")
    from deepspeech.folder.names import RUN_MODEL
    from deepspeech.training import launch, run
    from deepspeech.training.checkpoint import NAME, saved_position

    results = []

    def job(config: "Config") -> None:
        if run.train(config):
            raise KeyboardInterrupt
        at = saved_position(Path(config.out, NAME))
        results.append(Trained(Path(config.out, RUN_MODEL), at.step, at.seconds, *(at.best or (None, None))))

    launch.launch([*overrides, *_overrides(settings)], job, "deepspeech.train")
    return results[0]


def evaluate(
    data: PathLike | Sequence[PathLike], model: "Recognizer | PathLike | None" = None, **options: Any
) -> "Evaluation":
    """Score a model on transcribed speech. `options` are those of `Recognizer`."""
    from deepspeech.data import read_data
    from deepspeech.evaluation import run
    from deepspeech.recognize import Recognizer

    rows = read_data(*data) if isinstance(data, list | tuple) else read_data(data)  # type: ignore[arg-type]
    if isinstance(model, Recognizer) and options:
        raise TypeError("a Recognizer has its options already")
    return run.evaluate(model if isinstance(model, Recognizer) else Recognizer(model, **options), rows)


def _overrides(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _overrides(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}={_written(value)}"


def _written(value: Any) -> str:
    if isinstance(value, list | tuple):
        items = (repr(str(x)) if isinstance(x, str | Path) else _written(x) for x in value)
        return f"[{','.join(items)}]"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
