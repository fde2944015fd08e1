"""A model folder's network under ONNX Runtime."""

import numpy as np

from deepspeech.audio import SAMPLE_RATE
from deepspeech.errors import InputError, first_line
from deepspeech.files import naming_errors
from deepspeech.folder import GRAPH, ModelFolder
from deepspeech.folder.runtime import open_session


class OnnxAcoustic:
    one_core = True  # the recurrence is serial, so clips side by side use cores better than threads in one clip

    def __init__(self, folder: ModelFolder) -> None:
        self.settings = folder.settings
        with naming_errors(folder.path / GRAPH):
            graph = (folder.path / GRAPH).read_bytes()
        weights = folder.graph_weights()
        try:
            self._session = open_session(graph, weights)
            # Graphs before format version 3 also take a CMVN mean, where NaN stands for the clip's own.
            self._fixed = {x.name: np.full(x.shape, np.nan, np.float32) for x in self._session.get_inputs()[1:]}
            width = self(np.zeros(SAMPLE_RATE // 10, np.float32)).shape[1]
        except Exception as error:  # ONNX Runtime's errors share no base class
            cause = first_line(error)[:200]
            raise InputError(f"{folder.path}: {GRAPH} is damaged or does not fit the weights ({cause})") from error
        if width != (labels := len(self.settings.is_speech)):
            raise InputError(f"{folder.path}: the network has {width} outputs for {labels} labels")

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        return self._session.run(["log_probs"], {"samples": samples, **self._fixed})[0]
