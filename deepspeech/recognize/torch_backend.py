"""A model folder's network under PyTorch, for GPUs."""

import threading
from collections.abc import Sequence

import numpy as np
import torch

from deepspeech.audio import SAMPLE_RATE
from deepspeech.folder import ModelFolder
from deepspeech.kernels.devices import find_device
from deepspeech.model.export import load_network
from deepspeech.model.features import HOP
from deepspeech.recognize.acoustic import Clip

BATCH_SECONDS = 600  # padding included


class TorchAcoustic:
    one_core = False

    def __init__(self, folder: ModelFolder, device: str) -> None:
        self.settings, self._device = folder.settings, find_device(device)
        self._network, self._lock = load_network(folder).to(self._device), threading.Lock()

    def __call__(self, samples: np.ndarray, centre: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        return self._batch([(samples, centre)])[0]

    def many(self, clips: Sequence[Clip]) -> list[tuple[np.ndarray, np.ndarray]]:
        """The outputs in the clips' order, computed in batches of about one length."""
        order = sorted(range(len(clips)), key=lambda i: -len(clips[i][0]))
        outputs: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        while order:
            count = max(BATCH_SECONDS * SAMPLE_RATE // len(clips[order[0]][0]), 1)
            rows, order = order[:count], order[count:]
            outputs.update(zip(rows, self._batch([clips[i] for i in rows]), strict=True))
        return [outputs[i] for i in range(len(clips))]

    @torch.no_grad()
    def _batch(self, clips: Sequence[Clip]) -> list[tuple[np.ndarray, np.ndarray]]:
        network, lengths = self._network, np.array([len(samples) for samples, _ in clips])
        padded = np.zeros((len(clips), lengths.max()), np.float32)
        centres = np.full((len(clips), network.features.bins), np.nan, np.float32)
        for i, (samples, centre) in enumerate(clips):
            padded[i, : len(samples)], centres[i] = samples, np.nan if centre is None else centre
        with self._lock:  # so that the device holds one batch, however many threads call
            x, frames, known = (torch.from_numpy(a).to(self._device) for a in (padded, lengths // HOP, centres))
            features, means = network.features.normalize(network.features.power(x), frames, known)
            log_probs, means = network(features, frames).log_softmax(-1).cpu().numpy(), means.cpu()
        return [(log_probs[i, :n], means[i].numpy()) for i, n in enumerate(network.output_frames(lengths // HOP))]
