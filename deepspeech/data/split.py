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

    A row with no speaker stays with the rest of its recording. Model-labelled rows count toward no share, and only
    train; those of a held-out speaker or recording are in no set.
    """

    def group_of(row: Utterance) -> str:
        return f"{row.audio} {row.offset}" if ignore_speakers else row.speaker.casefold() or row.audio

    groups: dict[str, list[Utterance]] = defaultdict(list)
    labelled = [row for row in utterances if row.labelled_by]
    for row in utterances:
        if not row.labelled_by:
            groups[group_of(row)].append(row)
    if not ignore_speakers and (unnamed := sum(not row.speaker for row in utterances)):
        log.warning("%d rows name no speaker, so one voice may end up on both sides", unnamed)
    shares = {name: share for name, share in shares.items() if share}
    spare = int(all(group_of(row) in groups for row in labelled))  # groups that training needs
    if labelled and shares and not groups:
        raise InputError("every row is model-labelled, and those cannot validate or test; pass --valid 0 --test 0")
    if len(groups) < len(shares) + spare:
        raise InputError(
            f"{len(groups)} speaker(s) or recording(s) cannot fill {len(shares) + spare} separate sets; "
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
            if length < 2 * missing and len(seconds) - len(chosen) >= len(shares) - done + spare:
                chosen.append(group)
                missing -= length
        chosen = chosen or [min(seconds, key=seconds.__getitem__)]
        sets[name] = [row for group in sorted(chosen) for row in groups[group]]
        for group in chosen:
            del seconds[group]
    held_out = {key for rows in sets.values() for row in rows for key in (group_of(row), row.audio)}
    train = [row for group in sorted(seconds) for row in groups[group]]
    return {"train": train + [row for row in labelled if held_out.isdisjoint((group_of(row), row.audio))], **sets}
