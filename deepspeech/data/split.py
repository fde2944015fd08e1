"""Dividing a data set so that no speaker is on two sides."""

import logging
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError

log = logging.getLogger(__name__)


def split(
    utterances: Sequence[Utterance], shares: dict[str, float], seed: int = 0, ignore_speakers: bool = False
) -> dict[str, list[Utterance]]:
    """Hold out about each share of the duration under its name; "train" gets the rest.

    A row with no speaker stays with the rest of its recording.
    """
    groups: dict[str, list[Utterance]] = defaultdict(list)
    for row in utterances:
        groups[f"{row.audio} {row.offset}" if ignore_speakers else row.speaker.casefold() or row.audio].append(row)
    if not ignore_speakers and (unnamed := sum(not row.speaker for row in utterances)):
        log.warning("%d rows name no speaker, so one voice may end up on both sides", unnamed)
    shares = {name: share for name, share in shares.items() if share}
    if len(groups) <= len(shares):
        raise InputError(
            f"{len(groups)} speaker(s) or recording(s) cannot fill {len(shares) + 1} separate sets; "
            "pass --ignore-speakers to split by utterance"
        )
    names = sorted(groups)
    seconds = {
        names[i]: sum(row.duration or 1 for row in groups[names[i]])
        for i in np.random.default_rng(seed).permutation(len(names))
    }
    total, sets = sum(seconds.values()), {}
    for done, (name, share) in enumerate(shares.items()):
        chosen, missing = list[str](), share * total
        for group, length in seconds.items():  # take a group if that brings the set nearer its share
            if length < 2 * missing and len(seconds) - len(chosen) > len(shares) - done:
                chosen.append(group)
                missing -= length
        chosen = chosen or [min(seconds, key=seconds.__getitem__)]
        sets[name] = [row for group in sorted(chosen) for row in groups[group]]
        for group in chosen:
            del seconds[group]
    return {"train": [row for group in sorted(seconds) for row in groups[group]], **sets}
