"""The typed schema of conf/. A key that is not here is refused before any work starts."""

import inspect
from dataclasses import dataclass, field, make_dataclass
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import MISSING

from deepspeech.augment import Augment
from deepspeech.data.checks import MAX_SECONDS
from deepspeech.model import NETWORKS
from deepspeech.text import AUTO
from deepspeech.train.optimizers import OPTIMIZERS

DEFAULT_EPOCHS = 30


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise ValueError(message)


def as_list(value: Any) -> list[str]:
    return [] if value is None else [str(item) for item in value] if isinstance(value, list) else [str(value)]


@dataclass
class Data:
    train: Any = MISSING  # a source, or a list of them
    valid: Any = None
    root: str | None = None  # where `data prepare` put a corpus, for the experiments that name its manifests
    weights: list[float] | None = None  # how many times an epoch each training source is heard
    language: str = AUTO  # in "en", numbers are spelled out
    alphabet: str | None = None  # a file; by default, the characters of the transcripts
    max_seconds: float = MAX_SECONDS
    by_speaker: bool = False  # normalize features by speaker, where the data names speakers
    cache: str | None = None  # for decoded audio; by default, in `out`

    def __post_init__(self) -> None:
        self.train, self.valid = as_list(self.train), as_list(self.valid)
        _require(bool(self.train), "data.train must name a data set")
        self.weights = self.weights or [1.0] * len(self.train)
        _require(len(self.weights) == len(self.train), "data.weights needs one number for each source in data.train")
        _require(all(0 < weight <= 1000 for weight in self.weights), "data.weights must be above 0 and at most 1000")


@dataclass
class Trainer:
    # The run ends at the first of these that is set, or after DEFAULT_EPOCHS.
    minutes: float | None = None
    steps: int | None = None
    epochs: float | None = None
    batch_seconds: float = 130.0  # of audio, padding included, on each device or pair
    clip_norm: float = 1.0
    seed: int = 0
    device: str = AUTO
    precision: str = AUTO  # or bf16, or fp32
    cuda_graphs: bool = True
    validations: int = 10  # evenly spaced
    average: int = 3  # the mean of the weights at this many last validations competes with the best
    checkpoint_minutes: float = 5.0
    freeze: list[str] = field(default_factory=list)  # layers, such as convolutions or blocks.0

    def progress(self, seconds: float, steps: int, epochs: float) -> float:
        pairs = ((seconds / 60, self.minutes), (steps, self.steps), (epochs, self.epochs))
        return min(max((done / limit for done, limit in pairs if limit), default=epochs / DEFAULT_EPOCHS), 1.0)

    def __post_init__(self) -> None:
        for name in ("minutes", "steps", "epochs", "batch_seconds", "clip_norm", "validations", "average"):
            _require(getattr(self, name) is None or getattr(self, name) > 0, f"trainer.{name} must be above 0")
        _require(self.seed >= 0, "trainer.seed cannot be negative")
        _require(self.precision in (AUTO, "bf16", "fp32"), "trainer.precision must be auto, bf16 or fp32")


@dataclass
class Parallel:
    time_split: bool = False


@dataclass
class Lm:
    build: bool = False  # end the run by building one from the transcripts, and tuning it on data.valid
    text: Any = None  # further text files
    order: int = 4
    prune: list[int] = field(default_factory=lambda: [0])

    def __post_init__(self) -> None:
        self.text = as_list(self.text)
        _require(self.build or not self.text, "lm.text needs lm.build=true")


@dataclass
class Config:
    out: str = MISSING
    init: str | None = None  # a model folder to start from, or "bundled"
    data: Data = MISSING
    model: Any = MISSING
    optimizer: Any = MISSING
    augment: Augment = field(default_factory=Augment)
    trainer: Trainer = field(default_factory=Trainer)
    parallel: Parallel = field(default_factory=Parallel)
    lm: Lm = field(default_factory=Lm)


def _schema_of(kind: str, network: type) -> type:
    """A network's settings are its constructor's arguments."""
    arguments = [p for p in inspect.signature(network).parameters.values() if p.default is not p.empty]
    return make_dataclass(
        network.__name__, [("kind", str, kind), *((p.name, p.annotation, p.default) for p in arguments)]
    )


def register() -> None:
    store = ConfigStore.instance()
    store.store("schema", Config)
    store.store("data_schema", Data, group="data")
    for kind, network in NETWORKS.items():
        store.store(f"{kind}_schema", _schema_of(kind, network), group="model")
    for kind, optimizer in OPTIMIZERS.items():
        store.store(f"{kind}_schema", optimizer, group="optimizer")
