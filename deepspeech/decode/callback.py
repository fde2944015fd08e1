"""Letting compiled code put language-model queries to Python."""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from deepspeech.lm.model import Query

# The answer is packed in one double: the next state times STATE_STEP, minus the log-probability, plus MARGIN.
STATE_STEP = 4096.0
MARGIN = 1024.0  # back-off weights can be positive


class Callback:
    """A C function for one search. Its address is a plain integer, so numba can still cache the caller."""

    def __init__(self, query: Query) -> None:
        self.failures: list[BaseException] = []
        failures = self.failures

        def answer(state: int, word: int) -> float:
            try:
                logprob, after = query(state, word)
                return after * STATE_STEP + MARGIN - (logprob if logprob > -MARGIN else -MARGIN)
            except BaseException as error:  # ctypes would drop it, Ctrl-C included
                failures.append(error)
                return MARGIN

        self._function = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)(answer)
        self.address = ctypes.cast(self._function, ctypes.c_void_p).value or 0

    def reraise(self) -> None:
        if self.failures:
            raise self.failures[0]


@intrinsic
def call(typing_context: Any, address: Any, state: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(ir.DoubleType(), [ir.IntType(64)] * 2)
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])

    return types.float64(types.int64, types.int64, types.int64), generate
