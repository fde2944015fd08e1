"""The typed schema of conf/. A key that is not here is refused before any work starts."""

import inspect
from collections.abc import Collection
from dataclasses import dataclass, field, make_dataclass, replace
from typing import Any, ClassVar, NamedTuple

import torch
from hydra.core.config_store import ConfigStore
from omegaconf import MISSING

from deepspeech.augment import Augment
from deepspeech.data.checks import MAX_SECONDS
from deepspeech.folder import HYBRID
from deepspeech.kernels.devices import has_fast_bfloat16
from deepspeech.model import ADDITIONS, NETWORKS
from deepspeech.text import AUTO, choose_language
from deepspeech.training.optimizers import OPTIMIZERS

DEFAULT_EPOCHS, DEFAULT_BATCH_SECONDS = 30, 130.0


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
    gamma: float = 1.0  # sources are heard in proportion to their length to this power
    language: str = AUTO  # in "en", numbers are spelled out
    languages: list[str] | None = None  # of each training source, for a model of several
    alphabet: str | None = None  # a file; by default, the characters of the transcripts
    max_seconds: float = MAX_SECONDS
    by_speaker: bool = False  # in training, subtract each speaker's mean spectrum, where the data names speakers
    cache: str | None = None  # for decoded audio; by default, in `out`
    stream: bool | None = None  # read shards as the run goes, with no cache; by default, from 2 GB of them
    draws: int | None = None  # versions of each clip that a frozen encoder's stored states hold; by default, 2 to 8
    states_gb: float = 20.0  # the most disk that those states may take

    def __post_init__(self) -> None:
        self.train, self.valid = as_list(self.train), as_list(self.valid)
        _require(bool(self.train), "data.train must name a data set")
        self.weights = self.weights or [1.0] * len(self.train)
        _require(len(self.weights) == len(self.train), "data.weights needs one number for each source in data.train")
        _require(all(0 < weight <= 1000 for weight in self.weights), "data.weights must be above 0 and at most 1000")
        _require(self.draws is None or self.draws > 0, "data.draws must be above 0")
        _require(0 <= self.gamma <= 1, "data.gamma must be from 0 to 1")
        if self.languages:
            _require(
                len(self.languages) == len(self.train), "data.languages needs a code for each source in data.train"
            )
            distinct = len({choose_language(code, []) for code in self.languages})
            _require(distinct > 1 and AUTO not in self.languages, "data.languages needs two or more language codes")
            _require(len(self.valid) in (0, distinct), "data.valid needs one source for each language, in their order")
            _require(self.language == AUTO and not self.alphabet, "data.languages replaces data.language and alphabet")


@dataclass
class Trainer:
    # The run ends at the first of these that is set, or after DEFAULT_EPOCHS; but see `sized_for`.
    minutes: float | None = None
    steps: int | None = None
    epochs: float | None = None
    batch_seconds: float | None = None  # of audio, padding included, on each device or pair
    clip_norm: float = 1.0
    seed: int = 0
    device: str = AUTO
    precision: str = AUTO  # or bf16, or fp32
    cuda_graphs: bool = True
    validations: int = 10  # evenly spaced
    average: int = 3  # the mean of the weights at this many last validations competes with the best
    keep_start: float = 0.0  # the share of the starting model's weights in the result, against forgetting
    checkpoint_minutes: float = 5.0
    freeze: list[str] = field(default_factory=list)  # layers, such as convolutions or blocks.0
    only: list[str] = field(default_factory=list)  # freeze all layers but these

    @property
    def seconds_a_batch(self) -> float:
        return self.batch_seconds or DEFAULT_BATCH_SECONDS

    def sized_for(self, hours: float) -> "Trainer":
        """With a batch and a length that suit a head on a pretrained encoder, where they are not set."""
        batch_seconds = self.batch_seconds or min(max(40 * hours**0.5, 20), DEFAULT_BATCH_SECONDS)
        epochs = self.epochs if self.minutes or self.steps or self.epochs else min(max(24 / hours**0.5, 6), 40)
        return replace(self, batch_seconds=batch_seconds, epochs=epochs)

    def uses_bfloat16(self, device: torch.device) -> bool:
        return has_fast_bfloat16(device) if self.precision == AUTO else self.precision == "bf16"

    def autocast(self, device: torch.device) -> torch.autocast:
        return torch.autocast(device.type, torch.bfloat16, self.uses_bfloat16(device), cache_enabled=False)

    def progress(self, seconds: float, steps: int, epochs: float) -> float:
        pairs = ((seconds / 60, self.minutes), (steps, self.steps), (epochs, self.epochs))
        return min(max((done / limit for done, limit in pairs if limit), default=epochs / DEFAULT_EPOCHS), 1.0)

    def __post_init__(self) -> None:
        for name in ("minutes", "steps", "epochs", "batch_seconds", "clip_norm", "validations", "average"):
            _require(getattr(self, name) is None or getattr(self, name) > 0, f"trainer.{name} must be above 0")
        _require(0 <= self.keep_start < 1, "trainer.keep_start must be 0 or more, and under 1")
        _require(self.seed >= 0, "trainer.seed cannot be negative")
        _require(self.precision in (AUTO, "bf16", "fp32"), "trainer.precision must be auto, bf16 or fp32")


@dataclass
class Parallel:
    time_split: bool = False


@dataclass
class Lm:
    build: bool = False  # end the run by building one from the transcripts, and tuning it on data.valid
    file: str | None = None  # or else give the model this one, or "bundled", and tune it
    text: Any = None  # further text files
    order: int = 4
    prune: list[int] = field(default_factory=lambda: [0])
    base_weight: float = 0.5  # of the starting model's own language model, where that is of the same language
    blank_penalty: float = 0.0  # taken from the blank's logit in the model folder, before alpha and beta are tuned

    def __post_init__(self) -> None:
        self.text = as_list(self.text)
        _require(abs(self.blank_penalty) <= 10, "lm.blank_penalty must be within 10 of 0")
        _require(0 <= self.base_weight < 1, "lm.base_weight must be 0 or more, and under 1")
        _require(not (self.build and self.file), "lm.file needs lm.build=false")
        _require(self.build or not self.text, "lm.text needs lm.build=true")


@dataclass
class Teacher:
    model: str | None = None  # a model folder or Hugging Face name, whose outputs the network learns to match
    weight: float = 0.3

    def __post_init__(self) -> None:
        _require(0 < self.weight <= 1, "teacher.weight must be above 0 and at most 1")


@dataclass
class Sequence:
    weight: float = 0.0  # of the expected word errors
    nbest: int = 8
    lm: str | None = None  # an n-gram file, or "bundled"; by default, the starting model's
    scale: float = 0.3  # of the scores; the lower, the more evenly the list shares the weight

    def __post_init__(self) -> None:
        _require(0 <= self.weight <= 1 and 2 <= self.nbest <= 100, "sequence.weight is 0 to 1, and nbest 2 to 100")
        _require(0 < self.scale <= 1, "sequence.scale must be above 0 and at most 1")
        _require(bool(self.weight or not self.lm), "sequence.lm needs a sequence.weight above 0")


@dataclass
class HybridModel:
    kind: str = HYBRID
    senones: int | None = None  # by default, by the hours of speech; 0 gives monophones
    width: int = 256
    depth: int = 5  # hidden layers
    context: int = 14  # frames on each side
    dropout: float = 0.0
    grow: bool = True  # add the layers one at a time
    realignments: int = 1  # evenly spaced

    def __post_init__(self) -> None:
        _require(min(self.width, self.depth) > 0, "model.width and model.depth must be above 0")
        for name in ("senones", "context", "realignments"):
            _require((getattr(self, name) or 0) >= 0, f"model.{name} cannot be negative")
        _require(0 <= self.dropout < 1, f"model.dropout cannot be {self.dropout}")


class Command(NamedTuple):
    """How a configuration was asked for."""

    typed: Collection[str] = ()  # the settings and groups on the command line, which count even if they are the default
    experiment: str | None = None
    is_packaged: bool = False  # whether all else comes from the packaged files, which a release may change

    def sets(self, name: str) -> bool:
        return any(f"{name}.".startswith(f"{key}.") for key in self.typed)


@dataclass
class Config:
    out: str = MISSING
    init: str | None = None  # a model folder or a named model to start from
    lexicon: str | None = None  # a pronouncing dictionary, for the hybrid
    data: Data = MISSING
    model: Any = MISSING
    optimizer: Any = MISSING
    augment: Augment = field(default_factory=Augment)
    trainer: Trainer = field(default_factory=Trainer)
    parallel: Parallel = field(default_factory=Parallel)
    lm: Lm = field(default_factory=Lm)
    teacher: Teacher = field(default_factory=Teacher)
    sequence: Sequence = field(default_factory=Sequence)
    command: ClassVar[Command] = Command()

    def __post_init__(self) -> None:
        _require(not self.lexicon or isinstance(self.model, HybridModel), "lexicon needs experiment=hybrid")
        taken = self.sequence.weight + (self.teacher.weight if self.teacher.model else 0)
        _require(taken <= 1, "teacher.weight and sequence.weight must add up to 1 at most; CTC gets the rest")
        _require(bool(self.init or not self.trainer.keep_start), "trainer.keep_start needs a starting model in init")
        _require(
            not (self.data.languages and (taken or self.lm.text)), "teacher, sequence and lm.text take one language"
        )


def _schema_of(kind: str, network: Any) -> type:
    """A network's settings are its constructor's arguments."""
    arguments = [p for p in inspect.signature(network).parameters.values() if p.default is not p.empty]
    return make_dataclass(
        network.__name__, [("kind", str, kind), *((p.name, p.annotation, p.default) for p in arguments), *ADDITIONS]
    )


def register() -> None:
    store = ConfigStore.instance()
    store.store("schema", Config)
    store.store("data_schema", Data, group="data")
    for kind, network in NETWORKS.items():
        store.store(f"{kind}_schema", _schema_of(kind, network), group="model")
    store.store(f"{HYBRID}_schema", HybridModel, group="model")
    for kind, optimizer in OPTIMIZERS.items():
        store.store(f"{kind}_schema", optimizer, group="optimizer")
