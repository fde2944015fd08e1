"""The compiled parser of ARPA entries: a log-probability, n words and perhaps a back-off weight."""

import math
from typing import NamedTuple

import numpy as np

from deepspeech.jit import helper, i64, kernel

BAD_LINE, NEW_WORD = -1, -2
NEWLINE, SPACE, TAB, RETURN, PLUS, MINUS, POINT, ZERO, NINE, SMALL_E, SMALL_I = b"\n \t\r+-.09ei"
LOWER_CASE = 0x20  # the bit that ASCII letters differ by
FLOOR = -999.0  # log10; stands for -inf, and bounds what later arithmetic must hold
FNV_BASIS, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


class WordIndex(NamedTuple):
    """An open-addressed table from the 64-bit hash of a word to its number."""

    hashes: np.ndarray  # [slots], 0 where free
    slot_numbers: np.ndarray  # [slots]
    numbers: np.ndarray  # [words]

    @staticmethod
    def of(words: list[bytes], numbers: list[int]) -> "WordIndex":
        slots = 2 << len(words).bit_length()
        index = WordIndex(np.zeros(slots, np.uint64), np.full(slots, -1, np.int32), np.array(numbers, np.int32))
        _fill(index, np.frombuffer(b" ".join(words) + b"\n", np.uint8))
        return index


@helper
def _is_space(byte: int) -> bool:
    return byte == SPACE or TAB <= byte <= RETURN


@helper
def _skip_spaces(data: np.ndarray, at: int) -> int:
    while data[at] != NEWLINE and _is_space(data[at]):
        at += 1
    return at


@helper
def _find_word(index: WordIndex, data: np.ndarray, at: int) -> tuple[int, np.uint64, int]:
    """The slot of the word at `at`, or a free one; its hash; and where it ends."""
    hashed = FNV_BASIS
    while not _is_space(data[at]):
        hashed = (hashed ^ np.uint64(data[at])) * FNV_PRIME
        at += 1
    mask = len(index.hashes) - 1
    slot = i64(hashed ^ (hashed >> np.uint64(32))) & mask
    while index.hashes[slot] != 0 and index.hashes[slot] != hashed:
        slot = (slot + 1) & mask
    return slot, hashed, at


@kernel
def _fill(index: WordIndex, words: np.ndarray) -> None:
    at = -1
    for number in index.numbers:
        slot, hashed, at = _find_word(index, words, at + 1)
        index.hashes[slot], index.slot_numbers[slot] = hashed, number


@helper
def _digits(data: np.ndarray, at: int, value: float) -> tuple[float, int]:
    while ZERO <= data[at] <= NINE:
        value, at = value * 10 + (data[at] - ZERO), at + 1
    return value, at


@helper
def _sign(data: np.ndarray, at: int) -> tuple[float, int]:
    return -1.0 if data[at] == MINUS else 1.0, at + (data[at] == MINUS or data[at] == PLUS)


@helper
def _number(data: np.ndarray, at: int) -> tuple[float, int]:
    """The number at `at`, or NaN if there is none, and where it ends."""
    sign, start = _sign(data, at)
    if sign < 0 and data[start] | LOWER_CASE == SMALL_I:
        while not _is_space(data[at]):
            at += 1
        return FLOOR, at
    value, at = _digits(data, start, 0.0)
    exponent = 0.0
    if data[at] == POINT:
        value, end = _digits(data, at + 1, value)
        exponent, at = at + 1.0 - end, end
    if at > start and data[at] | LOWER_CASE == SMALL_E:
        exponent_sign, at = _sign(data, at + 1)
        written, at = _digits(data, at, 0.0)
        exponent += exponent_sign * written
    value *= sign * 10.0**exponent
    if at == start or not _is_space(data[at]) or not value < -FLOOR:
        return math.nan, at
    return max(value, FLOOR), at


@kernel
def parse_lines(
    data: np.ndarray, index: WordIndex, numbers: np.ndarray, logprob: np.ndarray, backoff: np.ndarray
) -> tuple[int, int]:
    """Parse bytes that end in a newline. Returns the number of entries, or a fault and the start of its line."""
    row = at = 0
    while at < len(data):
        line = at = _skip_spaces(data, at)
        if data[at] != NEWLINE:
            logprob[row], at = _number(data, at)
            if not logprob[row] <= 1e-3:  # some tools round a certain word to just over zero
                return BAD_LINE, line
            for column in range(numbers.shape[1]):
                at = _skip_spaces(data, at)
                if data[at] == NEWLINE:
                    return BAD_LINE, line
                slot, _, at = _find_word(index, data, at)
                numbers[row, column] = index.slot_numbers[slot]
                if numbers[row, column] < 0:
                    return NEW_WORD, line
            at, backoff[row] = _skip_spaces(data, at), 0.0
            if data[at] != NEWLINE:
                backoff[row], at = _number(data, at)
                at = _skip_spaces(data, at)
            if data[at] != NEWLINE or math.isnan(backoff[row]):
                return BAD_LINE, line
            row += 1
        at += 1
    return row, 0
