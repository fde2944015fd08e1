"""Sequence training: minimum word error rate (MWER), the expected word errors over the search's n-best list."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from deepspeech.decode import BeamDecoder, Hypothesis
from deepspeech.evaluation.scoring import count_errors
from deepspeech.folder import ModelFolder, lm_file
from deepspeech.kernels.ctc import ctc_loss
from deepspeech.training.config import Sequence as Settings

BEAM = 8  # for each entry of the list


def search_for(labels: Sequence[str], settings: Settings, init: ModelFolder | None) -> BeamDecoder:
    """The search that the model will have: unless another language model is named, its start's, as that was tuned."""
    own = init.own_lm() if init else None
    path = lm_file(settings.lm) if settings.lm else own and own.path
    tuned = own._asdict() if own and path == own.path else {}
    weights: dict[str, Any] = {name: tuned[name] for name in ("alpha", "beta") if tuned.get(name) is not None}
    return BeamDecoder(labels, path, beam=BEAM, nbest=settings.nbest, **weights)


class Mwer:
    def __init__(self, decoder: BeamDecoder, scale: float) -> None:
        self._decoder, self._scale = decoder, scale

    def __call__(self, log_probs: Tensor, frames: Tensor, texts: Sequence[str]) -> Tensor:
        """[batch]. A text weighs by its CTC likelihood times its language model score, to the power `scale`.

        Unscaled, the best text has nearly all the weight, and the gradient vanishes whether it is right or wrong.
        """
        outputs = log_probs.detach().nan_to_num(-1e4).cpu().numpy()
        lists = self._decoder.decode_batch(row[:length] for row, length in zip(outputs, frames.tolist(), strict=True))
        entries = [
            (i, j, *entry)
            for i, (found, text) in enumerate(zip(lists, texts, strict=True))
            for j, entry in enumerate(self._candidates(found, text))
        ]
        clips, places, spellings, language, mistakes = zip(*entries, strict=True)
        rows, columns = torch.tensor([clips, places], device=log_probs.device)
        targets = nn.utils.rnn.pad_sequence([torch.tensor(x, dtype=torch.int64) for x in spellings], batch_first=True)
        costs = ctc_loss(
            log_probs[rows], targets.to(rows.device), frames[rows], rows.new_tensor([*map(len, spellings)])
        )

        scores = log_probs.new_full((len(lists), self._decoder.nbest + 1), -torch.inf)
        errors = torch.zeros_like(scores).index_put_((rows, columns), log_probs.new_tensor(mistakes))
        scores = scores.index_put((rows, columns), log_probs.new_tensor(language) - costs)
        return ((self._scale * scores).softmax(1) * errors).sum(1) / self._scale

    def _candidates(self, found: list[Hypothesis], text: str) -> list[tuple[list[int], float, int]]:
        """The labels, language model score and word errors of each hypothesis, and of the transcript."""
        alphabet = self._decoder.alphabet
        words, spelling = alphabet.split(text), alphabet.encode(text)
        mistakes = [count_errors(words, alphabet.split(hypothesis.text)).mistakes for hypothesis in found]
        listed = [
            (h.steps["label"].tolist(), h.score - h.acoustic_score, n) for h, n in zip(found, mistakes, strict=True)
        ]
        return listed if 0 in mistakes else [*listed, (spelling, self._decoder.language_score(spelling), 0)]
