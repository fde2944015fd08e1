"""Hugging Face CTC models of characters or word pieces, such as wav2vec 2.0 and Parakeet."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soxr
import torch
import transformers
from huggingface_hub import snapshot_download
from torch import Tensor, nn

from deepspeech.acoustic.hub_vocabulary import find_adapter, language_code, output_labels
from deepspeech.audio import SAMPLE_RATE
from deepspeech.errors import InputError, first_line, require_extra
from deepspeech.folder import BUNDLED_LM, HUB, Settings, WeightedLm
from deepspeech.kernels.devices import find_device, has_fast_bfloat16
from deepspeech.text import ENGLISH
from deepspeech.text.alphabet import Alphabet

ENGLISH_LETTERS = set("abcdefghijklmnopqrstuvwxyz' ")
LM_WEIGHTS, LM_KINDS = "language_model/attrs.json", ("*.bin", "*.binary", "*.arpa*")
TRAINING_ONLY = "masked_spec_embed"  # SpecAugment's mask, which many checkpoints leave out


class Merged(nn.Module):
    """One clip's log-probabilities, with the outputs that write the same label added up."""

    merging: Tensor  # [outputs, labels]

    def __init__(self, network: nn.Module, columns: list[int]) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("merging", nn.functional.one_hot(torch.tensor(columns)).float(), persistent=False)

    def forward(self, **inputs: Tensor) -> Tensor:
        probs = self.network(**inputs).logits[0].float().softmax(-1)
        with torch.autocast(probs.device.type, enabled=False):
            return (probs @ self.merging).log()


class HubAcoustic:
    one_core = False

    def __init__(self, name: str, device: str, revision: str | None = None, language: str | None = None) -> None:
        """`revision` is a branch, tag or commit. `language` chooses the adapter of a multilingual model."""
        self._device = find_device(device)
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # or it fetches a .bin model's weights twice
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            commit = _commit_of(name, revision)
            options = {"revision": commit, "trust_remote_code": False}
            model = _trained_model(name, options)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
            self.extractor = transformers.AutoFeatureExtractor.from_pretrained(name, **options)
            adapter = _choose_adapter(name, commit, model, tokenizer, language)
        except InputError:
            raise
        except Exception as error:  # the hub client, transformers and safetensors each have their own
            named, cause = f"{name}@{revision}" if revision else name, first_line(error)
            raise InputError(f"{named}: neither a model folder nor a Hugging Face CTC model ({cause})") from error

        written = output_labels(tokenizer, model.config)
        alphabet = Alphabet(dict.fromkeys(written))
        labels = list(alphabet) if alphabet.has_pieces else sorted(alphabet)  # the order of pieces is their rank
        if sum(len(label) > 1 for label in labels) > len(labels) / 2 and not alphabet.has_pieces:
            raise InputError(f"{name}: its outputs are neither characters nor SentencePiece's word pieces")
        self.rate = getattr(self.extractor, "sampling_rate", SAMPLE_RATE)
        self.module = Merged(model.float(), [labels.index(label) for label in written]).to(self._device).eval()
        network = {"kind": HUB, "name": name, "revision": commit, "adapter": adapter}
        language = ENGLISH if set(map(str.lower, alphabet.characters)) == ENGLISH_LETTERS else None
        self.settings = Settings(
            {key: value for key, value in network.items() if value},
            labels,
            1.0,
            language_code(adapter) if adapter else language,
        )
        frames = [len(self(np.zeros(seconds * SAMPLE_RATE, np.float32))) for seconds in (1, 3)]
        self.settings = replace(self.settings, frame_seconds=2 / (frames[1] - frames[0]))

    @torch.no_grad()
    def __call__(self, samples: np.ndarray) -> np.ndarray:
        samples = samples if self.rate == SAMPLE_RATE else soxr.resample(samples, SAMPLE_RATE, self.rate)
        inputs = self.extractor(samples, sampling_rate=self.rate, return_tensors="pt").to(self._device)
        with torch.autocast(self._device.type, torch.bfloat16, has_fast_bfloat16(self._device)):
            return self.module(**inputs).cpu().numpy()

    def own_lm(self) -> WeightedLm | None:
        """That of a Wav2Vec2ProcessorWithLM, whose weights mean what ours do; or else for English, the bundled one."""
        name, commit = self.settings.network["name"], self.settings.network.get("revision")
        try:
            options = {"revision": commit, "_raise_exceptions_for_missing_entries": False}
            if not transformers.utils.cached_file(
                name, LM_WEIGHTS, **options, _raise_exceptions_for_connection_errors=False
            ):
                return WeightedLm(BUNDLED_LM, None, None) if self.settings.language == ENGLISH else None
            folder = Path(
                snapshot_download(name, revision=commit, allow_patterns="language_model/*") if commit else name
            )
            weights = json.loads((folder / LM_WEIGHTS).read_text("utf-8"))
            file = next(x for kind in LM_KINDS for x in sorted((folder / LM_WEIGHTS).parent.glob(kind)))
            return WeightedLm(file, float(weights["alpha"]), float(weights["beta"]))
        except (OSError, ValueError, KeyError, TypeError, StopIteration) as error:
            cause = first_line(error)
            raise InputError(f"{name}: its language model cannot be read ({cause}); --lm names another") from error


def _commit_of(name: str, revision: str | None) -> str | None:
    """The commit that a revision stands for now, so that all files come from it. A local folder has none."""
    if Path(name).is_dir():
        return None
    config = transformers.utils.cached_file(name, transformers.CONFIG_NAME, revision=revision)
    return Path(config).parent.name  # the cache keeps each file under snapshots/COMMIT


def _trained_model(name: str, options: dict[str, Any]) -> Any:
    """Refuse a checkpoint that lacks weights, which transformers would make up at random."""
    model, loaded = transformers.AutoModelForCTC.from_pretrained(
        name, weights_only=True, output_loading_info=True, **options
    )
    missing = sorted(key for key in loaded["missing_keys"] if not key.endswith(TRAINING_ONLY))
    if any(key.startswith(("lm_head.", "ctc_head.")) for key in missing):
        raise InputError(f"{name}: it has no CTC head; name a model that was fine-tuned for speech recognition")
    if missing:
        raise InputError(f"{name}: its checkpoint lacks weights, such as {missing[0]}")
    return model


def _choose_adapter(name: str, commit: str | None, model: Any, tokenizer: Any, language: str | None) -> str | None:
    """Set a multilingual model such as MMS, and its tokenizer, to a language. Others have no adapter."""
    default: str | None = getattr(tokenizer, "target_lang", None)
    if default is None:
        return None
    require_extra("hub", f"the multilingual model {name}", "langcodes")
    adapter = find_adapter(name, language, tokenizer.vocab) if language else default
    if adapter != default:
        try:
            model.load_adapter(adapter, revision=commit)
        except (OSError, ValueError) as error:
            raise InputError(f"{name}: its adapter for {adapter} cannot be loaded ({first_line(error)})") from error
        tokenizer.set_target_lang(adapter)
    return adapter
