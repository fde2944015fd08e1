"""Viterbi beam search through the prefix tree, with triphones that cross words, and n-grams of any order.

A token is one phone's HMM. Since that depends on the next phone, the tree runs a phone ahead of the audio: a token
stands at the node of the phone after its own. So a word gets its n-gram score as its last phone begins. Tokens
recombine where the node, the HMM and the language model's state are the same.
"""

from typing import NamedTuple

import numpy as np

from deepspeech.hybrid.hmm import SILENCE, STATES
from deepspeech.hybrid.prefix_tree import BEFORE_PAUSE, ROOT, PrefixTree
from deepspeech.hybrid.viterbi import NEVER
from deepspeech.jit import helper, i64, kernel
from deepspeech.lm.ngrams import END, START
from deepspeech.lm.tables import EMPTY, Tables, follow

NONE = -1
BINS = 64  # of the histogram of scores, by which the number of tokens is limited
GOLDEN = np.uint64(0x9E3779B97F4A7C15)

HMM = np.dtype([("senone", np.uint16, STATES), ("phone", np.uint16)])
# Index 0 of `score` and `link` is the way in, and the rest are the states.
TOKEN = np.dtype(
    [
        *((name, np.uint32) for name in ("node", "context", "hmm")),
        ("top", np.float32),
        ("score", np.float32, STATES + 1),
        ("link", np.int32, STATES + 1),
    ]
)
LINK = np.dtype([("word", np.int32), ("before", np.int32)])
QUERY = np.dtype([("key", np.uint64), ("logprob", np.float32), ("context", np.uint32)])
STATUS = np.dtype([("tokens", np.int64), ("links", np.int64), ("floor", np.float32)], align=True)


class Space(NamedTuple):
    """What is searched, and how widely."""

    tree: PrefixTree
    lm: Tables
    hmm_of: np.ndarray  # [left, phone, right]
    hmms: np.ndarray  # HMM
    alpha: np.float32
    beta: np.float32
    most: int  # tokens
    threshold: np.float32  # under the best score


class Work(NamedTuple):
    status: np.ndarray  # one STATUS
    tokens: np.ndarray
    slots: np.ndarray  # a hash table of the tokens; its size is a power of two, and over twice theirs
    links: np.ndarray  # the words of all paths, as a tree
    queries: np.ndarray  # recent answers of the language model; its size is a power of two
    histogram: np.ndarray


class Ahead(NamedTuple):
    """The scores that a token about to begin will meet."""

    senones: np.ndarray  # in its first frame
    phones: np.ndarray  # at best, for the phone after its own


@kernel
def search(space: Space, scores: np.ndarray, prospects: np.ndarray, work: Work) -> tuple[int, float]:
    """The last link and the score of the best path, for [frames, senones] scores and [frames, phones] prospects."""
    status, tokens = work.status[0], work.tokens
    status.floor = -space.threshold
    context, silence = follow(space.lm, EMPTY, i64(START))[1], i64(space.hmm_of[SILENCE, SILENCE, SILENCE])
    # The search starts as if a pause had just ended, and can stay in it.
    _enter(work, ROOT, context, silence, np.float32(0), NONE)
    tokens[0].score[STATES], tokens[0].link[STATES] = 0, NONE
    for frame in range(len(scores)):
        ahead = Ahead(scores[frame], prospects[frame])
        for i in range(status.tokens):
            if tokens[i].score[STATES] > status.floor:
                _leave(space, work, ahead, tokens[i])
        if frame == 0:
            tokens[0].score[STATES] = NEVER
        _prune(space, work, _emit(space, work, scores[frame]))
    return _conclude(space, work)


@helper
def _emit(space: Space, work: Work, scores: np.ndarray) -> np.float32:
    """Move every token on by a frame. Returns the best score."""
    best = NEVER
    for i in range(work.status[0].tokens):
        token, top = work.tokens[i], NEVER
        hmm, score, link = space.hmms[token.hmm], token.score, token.link
        for state in range(STATES, 0, -1):
            link[state] = link[state - (score[state - 1] > score[state])]
            score[state] = max(score[state], score[state - 1]) + scores[hmm.senone[state - 1]]
            top = max(top, score[state])
        score[0], token.top = NEVER, top
        best = max(best, top)
    return best


@helper
def _prune(space: Space, work: Work, best: np.float32) -> None:
    status, tokens, width = work.status[0], work.tokens, space.threshold
    if status.tokens > space.most:
        work.histogram[:] = 0
        for i in range(status.tokens):
            work.histogram[int(min((best - tokens[i].top) * (BINS / width), BINS))] += 1
        bins, total = 1, work.histogram[0]
        while bins < BINS and total + work.histogram[bins] <= space.most:
            bins, total = bins + 1, total + work.histogram[bins]
        width = np.float32(width * bins / BINS)
    status.floor, kept = best - width, 0
    work.slots[:] = NONE
    for i in range(status.tokens):
        if tokens[i].top > status.floor:
            tokens[kept] = tokens[i]
            token = tokens[kept]
            work.slots[_slot(work, i64(token.node), i64(token.context), i64(token.hmm))] = kept
            kept += 1
    status.tokens = kept


@helper
def _slot(work: Work, node: int, context: int, hmm: int) -> int:
    """Where that token is in the hash table, or else where it would go."""
    mask = len(work.slots) - 1
    slot = i64((np.uint64((context << 32) + (hmm << 20) + node) * GOLDEN) >> np.uint64(40)) & mask
    while work.slots[np.uint64(slot)] != NONE:
        token = work.tokens[np.uint64(work.slots[np.uint64(slot)])]
        if token.node == node and token.context == context and token.hmm == hmm:
            break
        slot = (slot + 1) & mask
    return slot


@helper
def _enter(work: Work, node: int, context: int, hmm: int, score: np.float32, link: int) -> None:
    status, slot = work.status[0], _slot(work, node, context, hmm)
    if work.slots[slot] == NONE:
        if status.tokens == len(work.tokens):
            return
        token = work.tokens[status.tokens]
        token.node, token.context, token.hmm = node, context, hmm
        for state in range(STATES + 1):
            token.score[state] = NEVER
        work.slots[slot] = status.tokens
        status.tokens += 1
    token = work.tokens[work.slots[slot]]
    if score > token.score[0]:
        token.score[0], token.link[0] = score, link


@helper
def _leave(space: Space, work: Work, ahead: Ahead, token: np.record) -> None:
    """Begin every HMM that can follow the token's."""
    tree, status, own = space.tree, work.status[0], i64(token.node)
    left, context, link = i64(space.hmms[token.hmm].phone), i64(token.context), i64(token.link[STATES])
    score = token.score[STATES] - space.alpha * tree.look_ahead[own]
    if own == BEFORE_PAUSE:
        _enter(work, ROOT, context, i64(space.hmm_of[SILENCE, SILENCE, SILENCE]), score, link)
        return
    # A pause needs no next phone, so the tree must catch up after it.
    first, stop = (BEFORE_PAUSE + 1, i64(tree.first_child[ROOT + 1])) if own == ROOT else (own, own + 1)
    for node in range(first, stop):
        phone = i64(tree.phone[node])
        if score + space.alpha * tree.look_ahead[node] + ahead.phones[phone] <= status.floor:
            continue
        _branch(space, work, ahead, space.hmm_of[left, phone], node, context, score, link)
        for entry in range(i64(tree.first_word[node]), i64(tree.first_word[node + 1])):
            logprob, after = _follow(space, work, context, i64(tree.words[entry]))
            total = score + space.alpha * logprob + space.beta
            if total > status.floor and status.links < len(work.links):
                work.links[status.links].word, work.links[status.links].before = tree.words[entry], link
                status.links += _branch(space, work, ahead, space.hmm_of[left, phone], ROOT, after, total, status.links)


@helper
def _branch(
    space: Space, work: Work, ahead: Ahead, hmm_of: np.ndarray, node: int, context: int, score: np.float32, link: int
) -> bool:
    """Begin a phone once for each child of `node` as the next. Returns whether any is within the beam."""
    tree, floor, entered = space.tree, work.status[0].floor, False
    for child in range(np.uint64(tree.first_child[node]), np.uint64(tree.first_child[node + 1])):
        total, right = score + space.alpha * tree.look_ahead[child], tree.phone[child]
        hope = total + ahead.phones[right]
        if hope > floor and hope + ahead.senones[space.hmms[hmm_of[right]].senone[0]] > floor:
            _enter(work, i64(child), context, i64(hmm_of[right]), total, link)
            entered = True
    return entered


@helper
def _follow(space: Space, work: Work, context: int, word: int) -> tuple[np.float32, int]:
    """A word ends in many frames running, and the tables are too large for the processor's cache."""
    key = np.uint64((context << 32) + word)
    query = work.queries[i64((key * GOLDEN) >> np.uint64(40)) & (len(work.queries) - 1)]
    if query.key != key:
        query.key = key
        query.logprob, query.context = follow(space.lm, context, word)
    return query.logprob, i64(query.context)


@helper
def _conclude(space: Space, work: Work) -> tuple[int, float]:
    """If the audio ends inside a word on every path, that word is left out."""
    link, best, fallback, top = NONE, -np.inf, NONE, NEVER
    for token in work.tokens[: work.status[0].tokens]:
        if token.node <= BEFORE_PAUSE:
            total = token.score[STATES] + space.alpha * follow(space.lm, i64(token.context), i64(END))[0]
            if total > best:
                link, best = i64(token.link[STATES]), total
        for state in range(1, STATES + 1):
            if token.score[state] > top:
                fallback, top = i64(token.link[state]), token.score[state]
    return (link, best) if best > -np.inf else (fallback, float(top))
