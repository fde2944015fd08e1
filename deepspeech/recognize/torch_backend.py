"""A model folder's network under PyTorch, for GPUs."""

import numpy as np
import torch

from deepspeech.folder import ModelFolder
from deepspeech.kernels.devices import find_device
from deepspeech.model.export import load_network


class TorchAcoustic:
    one_core = False

    def __init__(self, folder: ModelFolder, device: str) -> None:
        self.settings, self._device = folder.settings, find_device(device)
        self._network = load_network(folder).to(self._device)

    @torch.no_grad()
    def __call__(self, samples: np.ndarray, centre: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        power = self._network.features.power(torch.tensor(samples, device=self._device)[None])
        frames = torch.full((1,), power.shape[1], device=self._device)
        centres = None if centre is None else torch.tensor(centre, device=self._device)[None]
        features, mean = self._network.features.normalize(power, frames, centres)
        return self._network(features, frames)[0].log_softmax(-1).cpu().numpy(), mean[0].cpu().numpy()
