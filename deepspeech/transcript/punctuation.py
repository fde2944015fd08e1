"""The stage that adds marks and capitals. It changes no word and no time."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from deepspeech.text import normalize
from deepspeech.text.marks import Mark
from deepspeech.transcript import Segment
from deepspeech.transcript.stages import Rewrite
from deepspeech.transcript.tagger import CONTEXT, Tagger, choose_marks

LOOKAHEAD = 10  # words of the following segment
TOPIC_PAUSE = 5.0  # seconds, after which a new text starts


class Punctuation:
    """`names` are phrases to be written with the capitals that they have."""

    def __init__(self, tagger: Tagger, names: Iterable[str] = ()) -> None:
        self._tagger, self._names = tagger, defaultdict[str, list[list[str]]](list)  # by their first word
        for name in names:
            words = name.replace("-", " ").split()
            if name != name.lower() and [x.lower() for x in words] == normalize(name).split():
                self._names[words[0].lower()].append(words)

    def begin(self) -> Rewrite:
        earlier, has_start, starts_sentence = list[str](), True, True

        def punctuate(segment: Segment, following: Segment | None) -> Segment:
            nonlocal earlier, has_start, starts_sentence
            if not segment.words:
                return segment
            words = [word.text for word in segment.words]
            starts = [*(word.start for word in segment.words[1:]), following.start if following else np.inf]
            pauses = np.array(starts) - [word.end for word in segment.words]
            ends = bool(pauses[-1] > TOPIC_PAUSE)
            later = [word.text for word in following.words[:LOOKAHEAD]] if following and not ends else []
            logits = self._tagger.logits([*earlier, *words, *later], has_start, ends)[len(earlier) :][: len(words)]
            marks = choose_marks(logits, ends, pauses)
            texts = list(self._tagger.written(self._with_names(words), marks, logits, starts_sentence))
            has_start = ends or (has_start and len(earlier) + len(words) <= CONTEXT)
            earlier, starts_sentence = [] if ends else [*earlier, *words][-CONTEXT:], marks[-1] >= Mark.PERIOD
            written = tuple(replace(word, text=text) for word, text in zip(segment.words, texts, strict=True))
            return replace(segment, text=" ".join(texts), words=written)

        return punctuate

    def _with_names(self, words: list[str]) -> list[str]:
        named = list(words)
        for i, word in enumerate(words):
            for name in self._names.get(word, ()):
                if words[i : i + len(name)] == [part.lower() for part in name]:
                    named[i : i + len(name)] = name
        return named
