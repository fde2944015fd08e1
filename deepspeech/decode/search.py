"""CTC prefix beam search (Hannun et al., 2014), compiled.

Masses are plain probabilities, rescaled at each frame so that the best prefix has 1. Summing paths
is then an addition, and the only exponentials are one for each plausible label and each new prefix.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from deepspeech.decode.lexicon import OUTSIDE
from deepspeech.decode.prefix import Prefix, Scorer, begin, end_sentence, extend, lift
from deepspeech.jit import helper, i64, kernel

MAX_CHANGE = 200.0  # the most that one label or frame can move a log-mass, so that none overflows or vanishes
NONE = -1

STATUS = np.dtype([("log_scale", np.float64), *((name, np.int64) for name in ("frame", "alive", "steps", "settled"))])


class Limits(NamedTuple):
    blank: int  # label
    width: int  # prefixes kept
    rivals: int  # prefixes kept of those that recombine
    max_labels: int  # tried in a frame
    floor: float  # the least mass kept, relative to the best prefix
    label_threshold: float  # labels further than this under the frame's best are not tried
    blank_threshold: float  # no label is tried when the blank leads all by this
    slack: float  # paths down to this share of what the beam takes are tried, since they may add to a prefix in it
    split_unknown: bool  # whether a word outside the model must end where the space is the likeliest label


class Work(NamedTuple):
    status: np.ndarray  # [1] STATUS
    beam: np.ndarray  # [width] PREFIX, the best first
    pool: np.ndarray  # PREFIX, the candidates for the next beam
    heads: np.ndarray  # a chained hash table over the pool; a power of two long
    links: np.ndarray  # [pool]
    heap: np.ndarray  # [width], the largest masses in the pool, the least first
    tried: np.ndarray  # [max_labels + 1], the frame's plausible labels, the likeliest first
    probs: np.ndarray  # [labels], relative to the frame's best; 0 for labels not tried
    backpointers: np.ndarray  # STEP


@helper
def _mass(prefix: Prefix) -> float:
    return prefix.blank + prefix.non_blank


@helper
def _exp(change: float) -> float:
    return math.exp(min(max(change, -MAX_CHANGE), MAX_CHANGE))


@helper
def _offer(heap: np.ndarray, size: int, mass: float) -> float:
    """Keep the len(heap) largest of `size` + 1 masses. Returns what a further one must reach to be among them."""
    if size < len(heap):
        at = size
        while at > 0 and heap[(at - 1) >> 1] > mass:
            heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
        heap[at] = mass
        return heap[0] if size + 1 == len(heap) else 0.0
    if mass > heap[0]:
        at = 0
        while 2 * at + 1 < len(heap):
            left, right = 2 * at + 1, min(2 * at + 2, len(heap) - 1)
            child = right if heap[right] < heap[left] else left
            if heap[child] >= mass:
                break
            heap[at], at = heap[child], child
        heap[at] = mass
    return heap[0]


@helper
def _bucket(work: Work, key: np.uint64) -> np.uint64:
    return key & np.uint64(len(work.heads) - 1)


@helper
def _admit(work: Work, size: int, rivals: int) -> bool:
    """Merge pool[size] with its own text, or let it compete with its rivals. Returns whether it takes a new place."""
    new = work.pool[size]
    if rivals >= len(work.beam):  # no limit, so only equal texts need meet
        new.future = new.text
    bucket = _bucket(work, new.future)
    at, weakest = work.heads[bucket], NONE
    while at != NONE:
        old = work.pool[at]
        if old.text == new.text and old.last == new.last:
            if _mass(new) > _mass(old):  # the label's time follows its likeliest paths
                old.step, old.fresh = new.step, new.fresh
            old.blank += new.blank
            old.non_blank += new.non_blank
            return False
        if old.future == new.future:
            rivals -= 1
            if weakest == NONE or _mass(old) < _mass(work.pool[weakest]):
                weakest = at
        at = work.links[at]
    if rivals <= 0:
        if _mass(new) > _mass(work.pool[weakest]):
            work.pool[weakest] = new
        return False
    work.links[size], work.heads[bucket] = work.heads[bucket], size
    return True


@helper
def _pick_labels(row: np.ndarray, top: float, limits: Limits, work: Work) -> int:
    least, count = top - limits.label_threshold, 0
    for label in range(len(row)):
        if row[label] > least and label != limits.blank:
            at = count
            while at > 0 and row[work.tried[at - 1]] < row[label]:
                work.tried[at], at = work.tried[at - 1], at - 1
            work.tried[at] = label
            count = min(count + 1, limits.max_labels)
            if count == limits.max_labels:
                least = row[work.tried[count - 1]]
    for i in range(count):
        work.probs[work.tried[i]] = _exp(row[work.tried[i]] - top)
    # The blank is always tried, so that every prefix can live on; a single one must follow the tried labels.
    pruned = limits.width == 1 and row[limits.blank] <= top - limits.label_threshold
    work.probs[limits.blank] = 0.0 if pruned else _exp(row[limits.blank] - top)
    return count


@helper
def _fill_pool(scorer: Scorer, limits: Limits, work: Work, labels: int) -> tuple[int, float]:
    """Let each prefix stay or grow by one label. Returns the pool's size and a mass that survivors must reach."""
    probs, space = work.probs, scorer.gap
    space_prob = probs[space] if space != NONE else 0.0
    must_split = limits.split_unknown and space_prob == 1.0
    # Look-ahead only ever lowers a prefix's weight, so these bound what a label can gain, before any query.
    gain = _exp(scorer.hotwords.boost * scorer.longest)
    opening_gain = gain * _exp(max(scorer.beta, 0.0))
    size, cutoff = 0, 0.0
    for i in range(work.status[0].alive):
        prefix = work.beam[i]
        mass, in_gap = _mass(prefix), prefix.last == space
        reach = mass * (gain if prefix.letters and scorer.longest == 1 else opening_gain)
        closing = must_split and prefix.node == OUTSIDE
        for choice in range(-1, labels):  # staying comes first
            new = work.pool[size]
            if choice < 0:
                if closing:
                    continue
                # A space after a space, or before the first word, writes nothing: it is one more blank.
                blank = mass * (probs[limits.blank] + (space_prob if in_gap else 0.0))
                non_blank = 0.0 if in_gap else prefix.non_blank * probs[prefix.last]
                if blank + non_blank < cutoff:
                    continue
                work.pool[size] = prefix
                new.blank, new.non_blank = blank, non_blank
            else:
                label = i64(work.tried[choice])
                if reach * probs[label] < cutoff or (closing and label != space):
                    break
                paths = mass if label != prefix.last else 0.0 if in_gap else prefix.blank
                if paths == 0.0:
                    continue
                work.pool[size] = prefix
                extend(scorer, new, label)
                new.blank, new.non_blank, new.fresh = 0.0, paths * probs[label] * _exp(new.weight - prefix.weight), True
            if _mass(new) >= cutoff and _mass(new) > 0.0:
                # A hot phrase's credit may be taken back, so it must not push the text without it off the beam.
                credit = scorer.hotwords.credit[new.hot] + scorer.alpha * lift(new)
                cutoff = max(cutoff, _mass(new) * limits.floor * (_exp(-credit) if credit else 1.0))
                if _admit(work, size, limits.rivals):
                    cutoff = max(cutoff, limits.slack * _offer(work.heap, size, _mass(new)))
                    size += 1
    return size, cutoff


@helper
def _keep_best(limits: Limits, work: Work, size: int, cutoff: float) -> None:
    """Make the best of the pool the beam, and put their new labels among the backpointers."""
    status, pool = work.status[0], work.pool
    best, total, passing = 0, 0.0, 0
    for i in range(size):
        work.heads[_bucket(work, pool[i].future)] = NONE
        total += _mass(pool[i])
        passing += _mass(pool[i]) >= cutoff
        if _mass(pool[i]) > _mass(pool[best]):
            best = i
    if passing > limits.width:  # merging has raised masses since they were offered
        for i in range(size):
            cutoff = max(cutoff, _offer(work.heap, i, _mass(pool[i])))
    scale = _mass(pool[best])
    status.log_scale += math.log(scale)
    status.alive = 0
    for turn in range(size):
        i = best if turn == 0 else 0 if turn == best else turn
        if _mass(pool[i]) < cutoff or status.alive == limits.width:
            continue
        work.beam[status.alive] = pool[i]
        prefix = work.beam[status.alive]
        status.alive += 1
        if prefix.fresh:
            step = work.backpointers[status.steps]
            step.before, step.label, step.frame = prefix.step, prefix.last, status.frame
            step.confidence = _mass(prefix) / total
            prefix.step, prefix.fresh = status.steps, False
            status.steps += 1
        prefix.blank /= scale
        prefix.non_blank /= scale


@helper
def _best_label(row: np.ndarray, blank: int) -> float:
    best: Any = np.float32(-np.inf)
    for label in range(len(row)):
        best = max(best, row[label] if label != blank else best)
    return best


@kernel
def advance(log_probs: np.ndarray, scorer: Scorer, limits: Limits, work: Work) -> int:
    """Search [frames, labels] until the backpointers are full or a frame is impossible. Returns the frames done."""
    status = work.status[0]
    if status.alive == 0:
        begin(scorer, work.beam[0])
        status.alive = 1
    for t in range(len(log_probs)):
        row = log_probs[t]
        best_label = _best_label(row, limits.blank)
        top = max(best_label, row[limits.blank])
        if top == -np.inf or status.steps + limits.width > len(work.backpointers):
            return t
        if best_label < top - limits.blank_threshold:
            for i in range(0 if status.settled else status.alive):
                work.beam[i].blank, work.beam[i].non_blank = _mass(work.beam[i]), 0.0
            status.settled = True
        else:
            labels = _pick_labels(row, top, limits, work)
            size, cutoff = _fill_pool(scorer, limits, work, labels)
            if size:
                _keep_best(limits, work, size, cutoff)
            for i in range(labels):
                work.probs[work.tried[i]] = 0.0
            status.settled = False
        status.log_scale += top
        status.frame += 1
    return len(log_probs)


@kernel
def conclude(scorer: Scorer, work: Work, results: np.ndarray) -> int:
    """End each prefix, in the pool. Fills `results` with (score, acoustic, LM, last step) and returns their number."""
    size = 0
    for i in range(work.status[0].alive):
        work.pool[size] = work.beam[i]
        prefix = work.pool[size]
        if prefix.last != scorer.gap and scorer.space != NONE:  # "a" and "a " are the same text
            lm, state, held = prefix.lm, prefix.state, lift(prefix)
            extend(scorer, prefix, len(scorer.letter_starts) - 2 if scorer.gap == NONE else scorer.gap)
            if scorer.by_character:  # there is no word to close, and a sentence does not end in a space
                prefix.lm, prefix.state = lm + (held if scorer.hotwords.completed[prefix.hot] else 0.0), state
        end_sentence(scorer, prefix)
        prefix.blank, prefix.non_blank = _mass(prefix) * _exp(prefix.weight - work.beam[i].weight), 0.0
        size += _admit(work, size, len(work.beam))
    for i in range(size):
        prefix = work.pool[i]
        work.heads[_bucket(work, prefix.future)] = NONE
        score, step = math.log(_mass(prefix)) + work.status[0].log_scale, prefix.step
        if step != NONE and work.backpointers[step].label == scorer.gap:
            step = work.backpointers[step].before
        results[i, 0], results[i, 1], results[i, 2], results[i, 3] = score, score - prefix.weight, prefix.lm, step
    return size


@kernel
def trace(backpointers: np.ndarray, step: int, path: np.ndarray) -> int:
    """Copy the steps that lead to `step` to the end of `path`. Returns where they start."""
    start = len(path)
    while step != NONE:
        start -= 1
        path[start], step = backpointers[step], backpointers[step].before
    return start
