"""N-gram tables in few bytes: scores as one of 256 levels, and whole numbers in as many bits as the largest needs."""

import numpy as np

Arrays = dict[str, np.ndarray]
SCORES, NUMBERS = ("logprob", "backoff"), ("word", "fan_out", "suffix")
LEVELS, FINEST = 256, 0.01  # nats
LOW_BITS = 16


def packed(arrays: Arrays) -> Arrays:
    arrays = arrays | {"fan_out": np.diff(arrays["first_arc"])}
    result = {"is_state": arrays["is_state"]}
    for name in SCORES:
        # Levels are spread over the values that occur, so that an outlier such as -99 costs only one.
        occupied = np.unique(np.round(arrays[name] / FINEST)) * FINEST
        levels = occupied[np.linspace(0, len(occupied) - 1, LEVELS).round().astype(int)].astype("<f4")
        result[name] = np.searchsorted((levels[1:] + levels[:-1]) / 2, arrays[name]).astype("u1")
        result[f"{name}_levels"] = levels
    for name in NUMBERS:
        bits = range(LOW_BITS, int(arrays[name].max()).bit_length())
        planes = [np.packbits((arrays[name] >> bit & 1).astype("u1")) for bit in bits]
        result[name], result[f"{name}_high"] = arrays[name].astype("<u2"), np.array(planes, "u1").ravel()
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
