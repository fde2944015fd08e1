"""A model folder's network under PyTorch, for GPUs."""

import threading
from collections.abc import Sequence

import numpy as np
import torch

from deepspeech.audio import SAMPLE_RATE
from deepspeech.errors import InputError
from deepspeech.folder import ModelFolder
from deepspeech.kernels.devices import find_device, has_fast_bfloat16
from deepspeech.model.export import load_network

BATCH_SECONDS = 600  # padding included


class TorchAcoustic:
    one_core = False

    def __init__(self, folder: ModelFolder, device: str) -> None:
        self.settings, self._device = folder.settings, find_device(device)
        self._network, self._lock = load_network(folder).to(self._device), threading.Lock()
        self._batch_samples = BATCH_SECONDS * SAMPLE_RATE
        is_large = self._device.type == "cuda" and self.settings.encoder is not None
        self._bfloat16 = is_large and has_fast_bfloat16(self._device)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        return self.many([samples])[0]

    def many(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The outputs in the clips' order, computed in batches of about one length, which halve until they fit."""
        order = sorted(range(len(clips)), key=lambda i: -len(clips[i]))
        outputs: dict[int, np.ndarray] = {}
        while order:
            longest = len(clips[order[0]])
            rows = order[: max(self._batch_samples // longest, 1)]
            try:
                outputs.update(zip(rows, self._batch([clips[i] for i in rows]), strict=True))
                order = order[len(rows) :]
            except torch.OutOfMemoryError as error:
                if len(rows) == 1:
                    clip = f"{longest / SAMPLE_RATE:.0f} s of audio"
                    raise InputError(f"{self._device} has too little free memory for {clip}") from error
                self._batch_samples = len(rows) // 2 * longest
        return [outputs[i] for i in range(len(clips))]

    @torch.no_grad()
    def _batch(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        lengths = torch.tensor([len(samples) for samples in clips])
        padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(samples) for samples in clips], batch_first=True)
        # The lock keeps one batch on the device, however many threads call.
        with self._lock, torch.autocast(self._device.type, torch.bfloat16, self._bfloat16):
            log_probs, frames = self._network.log_probs(padded.to(self._device), lengths.to(self._device))
            rows = zip(log_probs.cpu().numpy(), frames.tolist(), strict=True)
        return [row[:length] for row, length in rows]
