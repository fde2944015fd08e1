"""Sequence training: minimum word error rate (MWER), the expected word errors over the search's n-best list."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from deepspeech.decode import BeamDecoder
from deepspeech.evaluation.scoring import count_errors
from deepspeech.kernels.ctc import ctc_loss

BEAM = 8  # for each entry of the list


class Mwer:
    def __init__(self, labels: Sequence[str], lm: str | None, nbest: int) -> None:
        self._decoder = BeamDecoder(labels, lm, beam=BEAM, nbest=nbest)
        self._words = self._decoder.alphabet.split

    def __call__(self, log_probs: Tensor, frames: Tensor, texts: Sequence[str]) -> Tensor:
        """[batch]. A hypothesis weighs by its CTC likelihood times its language model score, within its list."""
        outputs = log_probs.detach().nan_to_num(-1e4).cpu().numpy()
        lists = self._decoder.decode_batch(row[:length] for row, length in zip(outputs, frames.tolist(), strict=True))
        entries = [(i, j, hypothesis) for i, found in enumerate(lists) for j, hypothesis in enumerate(found)]
        rows, columns = torch.tensor([entry[:2] for entry in entries], device=log_probs.device).T
        spellings = [torch.from_numpy(h.steps["label"].astype(np.int64)) for _, _, h in entries]
        targets = nn.utils.rnn.pad_sequence(spellings, batch_first=True).to(log_probs.device)
        target_lengths = rows.new_tensor([len(spelling) for spelling in spellings])
        language = log_probs.new_tensor([h.score - h.acoustic_score for _, _, h in entries])
        mistakes = [count_errors(self._words(texts[i]), self._words(h.text)).mistakes for i, _, h in entries]

        scores = log_probs.new_full((len(lists), self._decoder.nbest), -torch.inf)
        errors = torch.zeros_like(scores).index_put_((rows, columns), log_probs.new_tensor(mistakes))
        scores = scores.index_put(
            (rows, columns), language - ctc_loss(log_probs[rows], targets, frames[rows], target_lengths)
        )
        return (scores.softmax(1) * errors).sum(1)
