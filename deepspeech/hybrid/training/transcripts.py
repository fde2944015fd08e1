"""The training transcripts as phones."""

import logging
from collections.abc import Sequence
from itertools import chain, count

from deepspeech.errors import InputError
from deepspeech.hybrid.dictionary import Dictionary, phones_in, spelled
from deepspeech.hybrid.hmm import MAX_PHONES, Phones
from deepspeech.text.alphabet import Alphabet

SPELL_EVERY = 50  # words, so that the letters have models for the words that the dictionary lacks
log = logging.getLogger(__name__)


class Transcripts:
    def __init__(self, texts: Sequence[str], alphabet: Alphabet, dictionary: Dictionary) -> None:
        sentences, turn = list(map(alphabet.split, texts)), count(1)
        vocabulary = set(chain.from_iterable(sentences))
        missing = sorted(vocabulary - dictionary.keys())
        if dictionary and len(missing) == len(vocabulary):
            raise InputError(f"the dictionary has none of the transcripts' words, such as {missing[0]!r}")
        if dictionary and missing:
            counts = len(missing), len(vocabulary), ", ".join(missing[:: 1 + len(missing) // 5])
            log.info("The dictionary lacks %d of %d words, which go by their letters: %s", *counts)
        self.dictionary = dictionary | {word: [spelled(word)] for word in missing}
        letters = {word: spelled(word) for word in vocabulary} if alphabet.has_words else {}
        self.phones = Phones(["", *phones_in(chain(letters.values(), *self.dictionary.values()))])
        if len(self.phones) > MAX_PHONES:
            raise InputError(
                f"{len(self.phones):,} phones and letters are over the limit of {MAX_PHONES}; "
                "give a lexicon that has the transcripts' words, with spaces between their phones"
            )

        def encoded(variants: list[tuple[str, ...]]) -> list[bytes]:
            return list(dict.fromkeys(filter(None, map(self.phones.encode, variants))))

        said = {word: encoded(self.dictionary[word]) for word in vocabulary}
        self.words = [  # each utterance's, as variants
            [said[x] if next(turn) % SPELL_EVERY or not letters else encoded([letters[x]]) for x in sentence]
            for sentence in sentences
        ]
