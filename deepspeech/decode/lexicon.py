"""A language model's words as a trie of their lower-cased UTF-8 bytes, and labels as paths in it."""

from typing import NamedTuple

import numpy as np

from deepspeech.errors import InputError
from deepspeech.jit import frozen, helper, kernel
from deepspeech.lm.model import LanguageModel
from deepspeech.lm.ngrams import SPECIAL_WORDS
from deepspeech.text.alphabet import Alphabet

ROOT, OUTSIDE = 0, -1
NEWLINE = ord("\n")
FIRST_WORD = len(SPECIAL_WORDS)
SPACE_WORDS = ("<space>", "|", "▁", "_")  # how character-level models write the space
MAX_ALPHABET = 100  # more one-letter words than this are the characters of a script that needs no space

# Words are numbered in alphabetical order, so those under a node are a range: from `low` to `high`.
# The ones that end at the node, in any letter case, come first and reach to `spelled`.
NODE = np.dtype(
    [(name, np.int32) for name in ("first_child", "children", "low", "spelled", "high", "depth")]
    + [("best_unigram", np.float32)]
)


class Lexicon(NamedTuple):
    nodes: np.ndarray  # breadth first, so a node's children are neighbours
    byte: np.ndarray  # [nodes], the byte that leads to each
    label_bytes: np.ndarray
    label_starts: np.ndarray  # [labels + 1]


def is_character_level(lm: LanguageModel, alphabet: Alphabet) -> bool:
    words = [word for word in lm.words[FIRST_WORD :: 1 + len(lm.words) // 1000] if word not in SPACE_WORDS]
    single = sum(len(word) == 1 for word in words) / max(len(words), 1)
    if alphabet.has_words:
        # A model of spelled letters, as in postcodes, has one-letter words too, but no word for the space.
        return single > 0.95 and (len(words) > MAX_ALPHABET or any(word in lm for word in SPACE_WORDS))
    if words and single < 0.5:
        raise InputError(
            f"{lm.name}: it models words, but the alphabet has no space; build one with `lm build --characters`"
        )
    return True


def build_lexicon(lm: LanguageModel, alphabet: Alphabet) -> Lexicon:
    spellings = [label.lower() for label in alphabet]
    _check_overlap(lm, set("".join(spellings)))
    if alphabet.space is not None and is_character_level(lm, alphabet):
        spellings[alphabet.space] = next((word for word in SPACE_WORDS if word in lm), "")
    text = np.frombuffer(("\n".join(lm.words).lower() + "\n").encode(), np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(text == NEWLINE)[:-1] + 1])
    nodes, byte = np.empty(len(text), NODE), np.empty(len(text), np.uint8)
    size = _grow(text, starts, lm.tables.logprob, nodes, byte)
    encoded = [spelling.encode() for spelling in spellings]
    return Lexicon(
        frozen(nodes[:size], NODE),
        frozen(byte[:size], np.uint8),
        frozen(np.frombuffer(b"".join(encoded), np.uint8), np.uint8),
        frozen(np.cumsum([0, *map(len, encoded)]), np.uint32),
    )


def _check_overlap(lm: LanguageModel, letters: set[str]) -> None:
    words = lm.words[FIRST_WORD:]
    if words and not any(letters.issuperset(word.lower()) and word.strip("'-") for word in words):
        raise InputError(
            f"{lm.name}: it shares no words with the model's alphabet (it has words such as {words[len(words) // 2]!r})"
        )


@kernel
def _grow(text: np.ndarray, starts: np.ndarray, unigram: np.ndarray, nodes: np.ndarray, byte: np.ndarray) -> int:
    root = nodes[ROOT]
    root.low, root.high, root.depth = FIRST_WORD, len(starts), 0
    at, size = 0, 1
    while at < size:
        node = nodes[at]
        node.first_child, node.spelled, node.best_unigram = size, node.low, -np.inf
        for word in range(node.low, node.high):
            node.best_unigram = max(node.best_unigram, unigram[word])
            next_byte = text[starts[word] + node.depth]
            if next_byte == NEWLINE:
                if size > node.first_child:  # out of order, which only a damaged file can be
                    break
                node.spelled = word + 1
                continue
            if size == node.first_child or byte[size - 1] != next_byte:
                nodes[size].low, nodes[size].depth, byte[size] = word, node.depth + 1, next_byte
                size += 1
            nodes[size - 1].high = word + 1
        node.children = size - node.first_child
        at += 1
    return size


@helper
def descend(lexicon: Lexicon, at: int, label: int) -> int:
    """The node that spelling `label` leads to, or OUTSIDE if no word goes on that way."""
    for i in range(lexicon.label_starts[label], lexicon.label_starts[label + 1]):
        node = lexicon.nodes[at]
        at, stop = node.first_child, node.first_child + node.children
        while at < stop and lexicon.byte[np.uint32(at)] != lexicon.label_bytes[i]:
            at += 1
        if at == stop:
            return OUTSIDE
    return at
