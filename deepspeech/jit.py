"""How this package compiles with numba.

numba's disk cache notices edits to a kernel's own file only. After changing a helper that kernels in
other files call, delete the `*.nbi` files.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache

# With no reference counting, passing arrays to helpers is free. In return, compiled code cannot allocate.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# Enough freedom to vectorize sums, without assuming that infinities and NaN are absent.
REORDER = {"reassoc", "contract", "nsz", "arcp"}

# numba compiles a function anew for each integer type that it is given, so callers widen to one.
i64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's own raises where it cannot write, as on a full disk, though the function is compiled by then."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            # The index is written first, and could now point at the code of an earlier version.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    compiled = numba.njit(function, **OPTIONS, **options)
    with suppress(RuntimeError):  # no writable cache folder, as on a read-only file system
        compiled._cache = _OptionalCache(function)
    return cast(Function, compiled)


def helper[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, numba.njit(function, forceinline=True, **NO_WRAPPERS, **OPTIONS, **options))


def frozen(values: Any, dtype: Any) -> np.ndarray:
    """A read-only view. numba compiles anew for writable arrays, so tables are always passed this way."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view
