"""A fast GPU path is used only after it has matched plain PyTorch on the user's own GPU."""

import logging
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from deepspeech.errors import first_line

log = logging.getLogger(__name__)


def agrees(
    name: str, fast: Callable[[], Sequence[Tensor]], plain: Callable[[], Sequence[Tensor]], bound: float
) -> bool:
    """Whether `fast` runs, and each of its results is within `bound` of the plain one, relative to its norm."""
    try:
        results = [result.detach().double() for result in fast()]
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # no Triton, no C compiler, too old a GPU, too little shared memory
        log.warning("%s is not available (%s); using the slower PyTorch path", name, first_line(error))
        return False
    for result, expected in zip(results, plain(), strict=True):
        if not (result - expected).norm() <= bound * expected.double().norm():
            log.warning("%s disagrees with PyTorch on this device; using the slower PyTorch path", name)
            return False
    return True
