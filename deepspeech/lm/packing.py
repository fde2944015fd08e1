"""N-gram tables in few bytes: scores as one of 256 levels, and whole numbers in as many bits as the largest needs."""

import numpy as np

from deepspeech.lm.columns import Array, Workspace

Arrays = dict[str, np.ndarray]
SCORES, NUMBERS = ("logprob", "backoff"), ("word", "fan_out", "suffix")
LEVELS, FINEST = 256, 0.01  # nats
LOW_BITS = 16


def packed(arrays: dict[str, Array], space: Workspace) -> dict[str, Array]:
    fan_out, result = space.column(np.uint32), {"is_state": arrays["is_state"]}
    for span in space.spans(len(arrays["first_arc"]) - 1):
        fan_out.append(np.diff(arrays["first_arc"][span.start : span.stop + 1]))
    for name in SCORES:
        # Levels are spread over the values that occur, so that an outlier such as -99 costs only one.
        occupied = np.unique(np.concatenate([np.unique(np.round(x / FINEST)) for x in space.parts(arrays[name])]))
        levels = (occupied * FINEST)[np.linspace(0, len(occupied) - 1, LEVELS).round().astype(int)].astype("<f4")
        result[name] = space.mapped("u1", ((levels[1:] + levels[:-1]) / 2).searchsorted, arrays[name])
        result[f"{name}_levels"] = levels
    for name in NUMBERS:
        numbers, planes = fan_out if name == "fan_out" else arrays[name], space.column("u1")
        for bit in range(LOW_BITS, max(int(part.max()) for part in space.parts(numbers)).bit_length()):
            for part in space.parts(numbers):
                planes.append(np.packbits((part >> bit & 1).astype("u1")))
        result[name], result[f"{name}_high"] = space.mapped("<u2", np.asarray, numbers), planes
    return result


def unpacked(arrays: Arrays) -> Arrays:
    result = {name: arrays[f"{name}_levels"].take(arrays[name]) for name in SCORES}
    for name in NUMBERS:
        halves = np.zeros((len(arrays[name]), 2), "<u2")
        halves[:, 0] = arrays[name]
        for bit, plane in enumerate(arrays[f"{name}_high"].reshape(-1, (len(halves) + 7) // 8)[:LOW_BITS]):
            halves[:, 1] |= np.unpackbits(plane, count=len(halves)).astype("<u2") << bit
        result[name] = halves.view("<u4")[:, 0]
    first_arc = np.cumsum(np.insert(result.pop("fan_out"), 0, 0), dtype=np.uint32)
    return result | {"first_arc": first_arc, "is_state": arrays["is_state"]}
