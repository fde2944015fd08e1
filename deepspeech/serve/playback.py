"""An upload's audio as the recognizer got it, for a client to play.

Browsers cannot play many formats, and seek by estimate in others, so their times would not be the transcript's.
"""

from base64 import b64encode
from collections import deque
from collections.abc import Iterator

import numpy as np

FULL_SCALE = 32767


class Playback:
    """Holds the blocks that have been decoded and not yet sent."""

    def __init__(self) -> None:
        self._blocks = deque[np.ndarray]()

    def add(self, block: np.ndarray) -> None:
        if len(block):
            self._blocks.append(block)

    def drain(self) -> Iterator[str]:
        """Each block as 16-bit little-endian samples, in Base64."""
        while self._blocks:
            block = self._blocks.popleft()
            gain = FULL_SCALE / max(float(np.abs(block).max()), 1)  # a file of floats can go far past full scale
            yield b64encode((gain * block).round().astype("<i2").tobytes()).decode()
