"""A stand-in for `ctcdecode.CTCBeamDecoder`."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from deepspeech.decode.beam import BeamDecoder
from deepspeech.errors import InputError
from deepspeech.files import PathLike
from deepspeech.text import BLANK


class CTCBeamDecoder:
    """Takes ctcdecode's arguments and gives its four outputs: tensors for a tensor, arrays for an array."""

    def __init__(
        self,
        labels: Sequence[str],
        model_path: PathLike | None = None,
        alpha: float = 0,
        beta: float = 0,
        cutoff_top_n: int = 40,
        cutoff_prob: float = 1.0,
        beam_width: int = 100,
        num_processes: int = 4,
        blank_id: int = 0,
        log_probs_input: bool = False,
    ) -> None:
        if not 0 <= blank_id < len(labels):
            raise InputError(f"blank_id must be from 0 to {len(labels) - 1}, not {blank_id}")
        self._width, self._threads, self._cutoff_prob = beam_width, num_processes, cutoff_prob
        self._takes_logs = log_probs_input
        self._decoder = BeamDecoder(
            [BLANK if i == blank_id else label for i, label in enumerate(labels)],
            model_path or None,
            beam=1,
            nbest=beam_width,
            max_labels=cutoff_top_n,
        )
        self.reset_params(alpha, beta)

    def reset_params(self, alpha: float, beta: float) -> None:
        # As in ctcdecode, the weights mean nothing without a language model.
        self._decoder = self._decoder.with_weights(alpha, beta if self._decoder.lm else 0)

    def decode(self, probs: Any, seq_lens: Any = None) -> tuple[Any, Any, Any, Any]:
        """Decode [batch, frames, labels] into tokens, scores, timesteps and lengths, the best beam first.

        Scores are negated, so lower is better. Unused beams have length 0 and an infinite score.
        """
        is_tensor = hasattr(probs, "detach")
        batch = np.asarray(probs.detach().cpu().float() if is_tensor else probs, np.float32)
        if batch.ndim != 3:
            raise InputError(f"probs must be [batch, frames, labels], not {list(batch.shape)}")
        size, frames, _ = batch.shape
        ends = [frames] * size if seq_lens is None else [max(int(length), 0) for length in seq_lens]
        if len(ends) != size:
            raise InputError(f"seq_lens has {len(ends)} entries for a batch of {size}")
        items = [self._log_probs(item[:end]) for item, end in zip(batch, ends, strict=True)]

        tokens, timesteps = (np.zeros((size, self._width, frames), np.int32) for _ in range(2))
        scores, lengths = np.full((size, self._width), np.inf, np.float32), np.zeros((size, self._width), np.int32)
        for i, hypotheses in enumerate(self._decoder.decode_batch(items, self._threads)):
            for k, hypothesis in enumerate(hypotheses):
                lengths[i, k] = length = len(hypothesis.steps)
                tokens[i, k, :length], timesteps[i, k, :length] = hypothesis.steps["label"], hypothesis.steps["frame"]
                scores[i, k] = -hypothesis.score
        wrap = sys.modules["torch"].from_numpy if is_tensor else np.asarray
        return wrap(tokens), wrap(scores), wrap(timesteps), wrap(lengths)

    def _log_probs(self, item: np.ndarray) -> np.ndarray:
        if not self._takes_logs:
            if (item < 0).any():
                raise InputError("probs has negative values; for log-probabilities, pass log_probs_input=True")
            with np.errstate(divide="ignore"):
                item = np.log(item)
        if self._cutoff_prob < 1:  # keep the fewest labels whose probabilities reach the cutoff
            ranked = -np.sort(-item)
            last = (np.exp(ranked[:, :-1]).cumsum(1) < self._cutoff_prob).sum(1, keepdims=True)
            item = np.where(item < np.take_along_axis(ranked, last, 1), -np.inf, item)
        return item
