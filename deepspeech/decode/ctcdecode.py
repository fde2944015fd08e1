"""Stand-ins for ctcdecode's classes."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from deepspeech.decode.beam import BeamDecoder
from deepspeech.decode.lexicon import is_character_level
from deepspeech.decode.results import Hypothesis
from deepspeech.errors import InputError
from deepspeech.files import PathLike
from deepspeech.lm.ngrams import SPECIAL_WORDS
from deepspeech.parallel import ordered_map
from deepspeech.text import BLANK, SPACE

Outputs = tuple[Any, Any, Any, Any]
SLACK = 0.1  # ctcdecode sums all paths before it prunes
PLAIN_SPACE = "\N{OPEN BOX}"  # with no language model, ctcdecode takes the space as any other label


class _Decoder:
    """Takes ctcdecode's arguments, and gives its four outputs: tensors for a tensor, arrays for an array."""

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
        labels = [BLANK if i == blank_id else label for i, label in enumerate(labels)]
        self._decoder = BeamDecoder(
            labels if model_path else [PLAIN_SPACE if label == SPACE else label for label in labels],
            model_path or None,
            beam=1,
            nbest=beam_width,
            max_labels=cutoff_top_n,
            unknown_words=False,
            slack=SLACK,
        )
        self.reset_params(alpha, beta)

    def character_based(self) -> bool | None:
        return is_character_level(lm, self._decoder.alphabet) if (lm := self._decoder.lm) else None

    def max_order(self) -> int | None:
        return self._decoder.lm.order if self._decoder.lm else None

    def dict_size(self) -> int | None:
        """How many of the language model's words the labels can spell."""
        if (lm := self._decoder.lm) is None or self.character_based():
            return 0 if lm else None
        return sum(map(self._decoder.alphabet.characters.issuperset, lm.words[len(SPECIAL_WORDS) :]))

    def reset_params(self, alpha: float, beta: float) -> None:
        # As in ctcdecode, the weights mean nothing without a language model.
        self._decoder = self._decoder.with_weights(alpha, beta if self._decoder.lm else 0)

    def _items(self, probs: Any, seq_lens: Any) -> list[np.ndarray]:
        batch = np.asarray(probs.detach().cpu().float() if hasattr(probs, "detach") else probs, np.float32)
        if batch.ndim != 3:
            raise InputError(f"probs must be [batch, frames, labels], not {list(batch.shape)}")
        size, frames, _ = batch.shape
        ends = [frames] * size if seq_lens is None else [max(int(length), 0) for length in seq_lens]
        if len(ends) != size:
            raise InputError(f"seq_lens has {len(ends)} entries for a batch of {size}")
        return [self._log_probs(item[:end]) for item, end in zip(batch, ends, strict=True)]

    def _outputs(self, results: Sequence[list[Hypothesis]], frames: int, like: Any) -> Outputs:
        size = len(results)
        tokens, timesteps = (np.zeros((size, self._width, frames), np.int32) for _ in range(2))
        scores, lengths = np.full((size, self._width), np.inf, np.float32), np.zeros((size, self._width), np.int32)
        for i, hypotheses in enumerate(results):
            for k, hypothesis in enumerate(hypotheses):
                lengths[i, k] = length = len(hypothesis.steps)
                tokens[i, k, :length], timesteps[i, k, :length] = hypothesis.steps["label"], hypothesis.steps["frame"]
                scores[i, k] = -hypothesis.score
        wrap = sys.modules["torch"].from_numpy if hasattr(like, "detach") else np.asarray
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


class CTCBeamDecoder(_Decoder):
    def decode(self, probs: Any, seq_lens: Any = None) -> Outputs:
        """Decode [batch, frames, labels] into tokens, scores, timesteps and lengths, the best beam first.

        Scores are negated, so lower is better. Unused beams have length 0 and an infinite score.
        """
        results = self._decoder.decode_batch(self._items(probs, seq_lens), self._threads)
        return self._outputs(results, np.shape(probs)[1], probs)


class OnlineCTCBeamDecoder(_Decoder):
    def decode(self, probs: Any, states: Sequence["DecoderState"], is_eos_s: Any, seq_lens: Any = None) -> Outputs:
        """Feed each item to its state. Those whose `is_eos_s` is true get results, as from `CTCBeamDecoder`."""
        items = self._items(probs, seq_lens)
        if not len(items) == len(states) <= len(is_eos_s):
            raise InputError(f"a batch of {len(items)} needs as many states, and as many flags in is_eos_s")

        def feed(i: int) -> list[Hypothesis]:
            states[i].stream.feed(items[i])
            return states[i].stream.hypotheses() if is_eos_s[i] else []

        results = list(ordered_map(feed, range(len(items)), max(min(self._threads, len(items)), 1)))
        return self._outputs(results, max((len(x.steps) for found in results for x in found), default=0), probs)


class DecoderState:
    """One source's search so far."""

    def __init__(self, decoder: OnlineCTCBeamDecoder) -> None:
        self.stream = decoder._decoder.stream()
