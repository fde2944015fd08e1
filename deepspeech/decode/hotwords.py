"""Hot words and phrases as an Aho-Corasick automaton over labels.

Each letter of a match in progress earns a boost on credit, which keeps the match in the beam. The
credit is taken back if the match fails, so only whole phrases change a hypothesis's final score.
Phrases that nest or overlap each earn their own reward.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deepspeech.errors import InputError
from deepspeech.jit import frozen
from deepspeech.text import normalize
from deepspeech.text.alphabet import Alphabet

NO_MATCH, WORD_START = 0, 1  # every later state is inside a phrase, or has just read one of its words
MAX_BOOST = 10.0


class Hotwords(NamedTuple):
    column: np.ndarray  # [labels]; labels that no phrase uses share column 0
    after: np.ndarray  # [states, columns]
    credit: np.ndarray  # [states], held while in the state
    reward: np.ndarray  # [states], paid for good on entering it
    words: np.ndarray  # [states], the whole words of the longest match in progress
    completed: np.ndarray  # [states], the words of the longest phrase that ends here
    boost: float  # the most that one label can add


def as_phrases(hotwords: Iterable[str]) -> list[str]:
    return [hotwords] if isinstance(hotwords, str) else list(hotwords)


def build_hotwords(phrases: Sequence[str], alphabet: Alphabet, boost: float) -> Hotwords:
    if not 0 <= boost <= MAX_BOOST:
        raise InputError(f"the hot word boost must be from 0 to {MAX_BOOST:g}, not {boost}")
    edge = [] if alphabet.space is None else [alphabet.space]
    spellings = [[*edge, *_spell(phrase, alphabet), *edge] for phrase in phrases]
    used = sorted({*edge, *(label for spelling in spellings for label in spelling)})
    column = np.zeros(len(alphabet), np.uint32)
    column[used] = np.arange(1, len(used) + 1)

    children: list[dict[int, int]] = [{int(column[label]): WORD_START for label in edge}, {}]
    ends = set()
    for spelling in spellings:
        state = NO_MATCH
        for symbol in column[spelling].tolist():
            if symbol not in children[state]:
                children[state][symbol] = len(children)
                children.append({})
            state = children[state][symbol]
        ends.add(state)

    after = np.zeros((len(children), len(used) + 1), np.int32)
    credit, reward = np.zeros((2, len(children)))
    letters, words, completed = np.zeros((3, len(children)), np.int32)
    queue = deque([(NO_MATCH, NO_MATCH)])
    while queue:
        state, fallback = queue.popleft()
        after[state] = after[fallback]
        for symbol, child in children[state].items():
            suffix = int(after[state, symbol])  # the next longest match
            after[state, symbol] = child
            queue.append((child, suffix))
            is_space = bool(edge) and symbol == column[edge[0]]
            letters[child] = letters[state] + (not is_space)
            words[child] = words[state] + (not edge or (is_space and child != WORD_START))
            credit[child] = credit[suffix] + (boost * letters[child] if children[child] else 0)
            reward[child] = reward[suffix] + (boost * letters[child] if child in ends else 0)
            completed[child] = words[child] if child in ends else completed[suffix]
    if not edge:
        after[WORD_START] = after[NO_MATCH]
    return Hotwords(
        frozen(column, np.uint32),
        frozen(after, np.int32),
        frozen(credit, float),
        frozen(reward, float),
        frozen(words, np.int32),
        frozen(completed, np.int32),
        float(((credit + reward)[after].max(1) - credit).max()),
    )


def _spell(phrase: str, alphabet: Alphabet) -> list[int]:
    try:
        spelling = alphabet.encode(
            " ".join(phrase.split()) if alphabet.characters.issuperset(phrase) else normalize(phrase)
        )
    except InputError as error:
        raise InputError(f"hot word {phrase!r}: {error}") from None
    if not spelling:
        raise InputError(f"hot word {phrase!r}: it has no letters")
    return spelling
