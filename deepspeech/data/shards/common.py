"""What the formats of shards share."""

from typing import Any, NamedTuple

from deepspeech.data.utterance import Utterance

# The fields that count beside audio that a shard holds. Its times would be those of the recording that it was cut from.
DESCRIBING = ("text", "speaker", "labelled_by")


class Shard(NamedTuple):
    url: str  # or an absolute path
    size: int  # bytes


class Record(NamedTuple):
    row: Utterance
    data: bytes | None  # the audio file, if the shard holds it and it was asked for
    share: float  # of the shard, that has been read


class Item(NamedTuple):
    """A row to write."""

    name: str  # of its audio file, with one dot
    data: bytes
    fields: dict[str, Any]


def member_name(shard: Shard, number: int) -> str:
    return f"{shard.url}#{number:012}"  # padded, so that names sort in the shard's order
