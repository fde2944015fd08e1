"""The HMMs: three states a phone, left to right, each of which emits a senone that depends on the phones beside it.

Staying in a state and moving on are equally likely, so transitions add nothing to a path's score.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from deepspeech.errors import InputError
from deepspeech.files import naming_errors, replacing
from deepspeech.hybrid.dictionary import Pronunciation, unstressed

FORMAT_VERSION = 1
STATES = 3
SILENCE = 0  # the number of that phone, and of the one senone that its states share
MAX_PHONES = 200  # the tying takes six bytes for each triphone
MAX_SENONES = 20_000


class Phones(tuple[str, ...]):
    """The names of the phones, with "" for silence first."""

    def encode(self, pronunciation: Pronunciation) -> bytes | None:
        """None if it has a phone with no model."""
        try:
            return bytes(map(self._numbers.__getitem__, pronunciation))
        except KeyError:
            return None

    @cached_property
    def _numbers(self) -> dict[str, int]:
        names = (name + stress for name in self[1:] for stress in ("", "0", "1", "2"))
        return {name: self.index(unstressed(name)) for name in names if unstressed(name) in self}


@dataclass(frozen=True)
class Hmms:
    phones: Phones
    tying: np.ndarray  # [left, phone, right, state] -> senone. Each phone's senones are a run of numbers
    log_priors: np.ndarray  # [senones]

    @cached_property
    def phone_of(self) -> np.ndarray:
        """[senones]"""
        return np.searchsorted(self.first_senones, np.arange(len(self.log_priors)), "right") - 1

    @cached_property
    def first_senones(self) -> np.ndarray:
        """[phones]"""
        return np.asarray(self.tying.min((0, 2, 3)), np.int64)

    def log_likelihoods(self, log_posteriors: np.ndarray) -> np.ndarray:
        """[frames, senones] posteriors divided by the priors, and then by each frame's largest."""
        scores = np.subtract(log_posteriors, self.log_priors, dtype=np.float32)
        scores -= scores.max(1, keepdims=True)
        return scores

    def write(self, path: Path) -> None:
        facts = json.dumps({"format_version": FORMAT_VERSION, "phones": self.phones})
        arrays = {"tying": self.tying, "log_priors": self.log_priors}
        with replacing(path) as file:
            file.write(safetensors.numpy.save(arrays, {"deepspeech": facts}))

    @staticmethod
    def read(path: Path) -> "Hmms":
        try:
            with naming_errors(path), path.open("rb"), safetensors.safe_open(path, "np") as file:
                facts = json.loads(file.metadata()["deepspeech"])
                if (version := facts["format_version"]) > FORMAT_VERSION:
                    raise InputError(f"{path}: format version {version} needs a newer deepspeech")
                hmms = Hmms(Phones(facts["phones"]), file.get_tensor("tying"), file.get_tensor("log_priors"))
            if hmms._is_sound():
                return hmms
        except InputError:
            raise
        except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError):
            pass
        raise InputError(f"{path}: the file is cut short or damaged")

    def _is_sound(self) -> bool:
        """Compiled code checks no bounds itself."""
        count, tying = len(self.phones), self.tying
        return bool(
            count <= MAX_PHONES
            and all(isinstance(name, str) for name in self.phones)
            and (tying.shape, tying.dtype, self.log_priors.ndim) == ((count, count, count, STATES), np.int16, 1)
            and tying.min() == tying[:, SILENCE].max() == SILENCE
            and tying.max() < len(self.log_priors)
            and (self.first_senones[1:] > tying.max((0, 2, 3))[:-1]).all()
            and np.isfinite(self.log_priors).all()
        )
