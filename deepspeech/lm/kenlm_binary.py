"""KenLM's probing and trie binaries, queried through the kenlm module."""

import mmap
import os
import struct
from pathlib import Path

import numpy as np

from deepspeech.errors import InputError, require_extra
from deepspeech.lm.model import LanguageModel, Query
from deepspeech.lm.ngrams import LN10, Level, Ngrams, vocabulary
from deepspeech.lm.tables import from_ngrams

MAGIC = b"mmap lm "
HEADER = struct.Struct("<100x?7xQ")  # whether the words are stored; the number of unigrams
FIRST_WORD = b"<unk>\0"


class KenlmBinary(LanguageModel):
    """The tables hold the unigrams, which is enough to look ahead inside a word. KenLM scores whole words."""

    def __init__(self, path: Path) -> None:
        words = vocabulary(_stored_words(path))
        require_extra("kenlm", f"{path}: a KenLM binary", "kenlm")
        import kenlm

        config = kenlm.Config()
        config.show_progress = False
        try:
            self._model = kenlm.Model(os.fsencode(path.absolute()), config)
        except OSError as error:
            raise InputError(f"{path}: KenLM cannot load it: {' '.join(str(error).split())}") from error
        self._new_state = kenlm.State
        empty, after = kenlm.State(), kenlm.State()
        self._model.NullContextWrite(empty)
        logprob = np.array([self._model.BaseScore(empty, word, after) for word in words], np.float32)
        unigrams = Level(np.zeros(len(words), int), np.arange(len(words)), logprob, np.zeros_like(logprob))
        super().__init__(words, from_ngrams(Ngrams(words, [unigrams])), self._model.order, str(path))

    def _log_probs(self, words: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        sentences = (" ".join(self.words[i] for i in row[:-1]) for row in np.split(words, lengths.cumsum())[:-1])
        return LN10 * np.array([score for text in sentences for score, *_ in self._model.full_scores(text)])

    def outside_query(self) -> Query:
        new_state, score, words = self._new_state, self._model.BaseScore, self.words
        states = [new_state()]
        self._model.NullContextWrite(states[0])
        numbers = {states[0]: 0}

        def follow(state: int, word: int) -> tuple[float, int]:
            after = new_state()
            logprob = score(states[state], words[word], after)
            number = numbers.setdefault(after, len(states))
            if number == len(states):
                states.append(after)
            return logprob * LN10, number

        return follow


def _stored_words(path: Path) -> list[str]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        has_words, count = HEADER.unpack_from(data) if len(data) >= HEADER.size else (True, 0)
        if not has_words:
            raise InputError(
                f"{path}: this KenLM binary stores no words, as in a DeepSpeech .scorer. Use the ARPA file that it "
                "came from, run build_binary again without -v, or rebuild it from text with `deepspeech lm build`"
            )
        start = data.rfind(FIRST_WORD)
        words = data[start:].split(b"\0")[:-1] if start >= 0 else []
    # KenLM adds <unk> to a model that lacked it, and the probing format does not count it.
    if not words or len(words) not in (count, count + 1):
        raise InputError(f"{path}: the KenLM binary is truncated or damaged: its word list is not whole")
    return [word.decode() for word in words]
