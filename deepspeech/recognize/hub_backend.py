"""Hugging Face character-level CTC models, such as wav2vec 2.0."""

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from deepspeech.audio import SAMPLE_RATE
from deepspeech.errors import InputError, first_line
from deepspeech.folder import HUB, Settings
from deepspeech.kernels.devices import find_device, has_fast_bfloat16
from deepspeech.text import BLANK, ENGLISH, SPACE

ENGLISH_LETTERS = set("abcdefghijklmnopqrstuvwxyz' ")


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

    def __init__(self, name: str, device: str) -> None:
        self._device = find_device(device)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model = transformers.AutoModelForCTC.from_pretrained(name, trust_remote_code=False, weights_only=True)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.extractor = transformers.AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)
        except Exception as error:  # the hub client, transformers and safetensors each have their own
            cause = first_line(error)
            raise InputError(f"{name}: neither a model folder nor a Hugging Face CTC model ({cause})") from error

        # Markers such as <s> and <unk> write nothing, so their probability goes to the blank.
        spellings = {getattr(tokenizer, "word_delimiter_token", "|"): SPACE}
        tokens = tokenizer.convert_ids_to_tokens(list(range(model.config.vocab_size)))
        written = [
            spellings.get(token, BLANK if token in tokenizer.all_special_tokens else token or BLANK) for token in tokens
        ]
        written = [BLANK if i == model.config.pad_token_id else token.lower() for i, token in enumerate(written)]
        labels = sorted(set(written))
        if sum(len(label) > 1 for label in labels) > len(labels) / 2:
            raise InputError(f"{name}: its outputs are word pieces or phonemes, and only characters are supported")
        self.module = Merged(model.float(), [labels.index(label) for label in written]).to(self._device).eval()
        self.settings = Settings({"kind": HUB, "name": name}, labels, 1.0)
        frames = [len(self(np.zeros(seconds * SAMPLE_RATE, np.float32))[0]) for seconds in (1, 2)]
        language = ENGLISH if set("".join(labels)) == ENGLISH_LETTERS else None
        self.settings = Settings(self.settings.network, labels, 1 / (frames[1] - frames[0]), language)

    @torch.no_grad()
    def __call__(self, samples: np.ndarray, centre: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        inputs = self.extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").to(self._device)
        with torch.autocast(self._device.type, torch.bfloat16, has_fast_bfloat16(self._device)):
            return self.module(**inputs).cpu().numpy(), np.zeros(0, np.float32)
