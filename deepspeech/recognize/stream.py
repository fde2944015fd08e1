"""Live audio, in two passes, since the networks are bidirectional.

The first runs on a trailing window, a few times a second. Its outputs, joined, give the partial text and show the
pauses. At a pause the second runs on the whole segment, for the final text. The two can have different networks.
"""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from deepspeech.acoustic import Acoustic
from deepspeech.audio.samples import SAMPLE_RATE, array_blocks, as_array, check_rate, mono, resampler
from deepspeech.errors import InputError
from deepspeech.recognize.emissions import Emissions
from deepspeech.recognize.segmenter import SHORTEST, TICK, Piece, sounding, without_padding
from deepspeech.transcript import Segment

DRAFT_SHARE = 0.1  # of real time; with a large network, the draft runs less often than each HOP if it would take more
# Seconds
HOP = 0.2  # of new audio before the window runs again
WINDOW, REDONE = 3.0, 0.8  # its length, and how much of the earlier output it replaces
CATCH_UP = 3.0  # the most new audio in one run, which lengthens the window
PAUSE = 0.7  # without a letter, to end a segment
MISSED = 4.0  # of sound without a letter, before the final network gets it anyway
CONTEXT, LONGEST = 5.0, 20.0  # of earlier speech that the final run hears, and of a segment


class Pass(NamedTuple):
    acoustic: Acoustic
    decode: Callable[[Emissions], Segment]


class Stream:
    """One source of live audio, for one thread at a time. `Recognizer.stream` makes it."""

    def __init__(self, draft: Pass, final: Pass, sample_rate: int) -> None:
        check_rate(sample_rate)
        self._draft, self._final, self._rate = draft, final, int(sample_rate)
        self._resampler = None if sample_rate == SAMPLE_RATE else resampler(self._rate)
        settings = draft.acoustic.settings
        self._frame, self._is_letter = round(settings.frame_seconds * SAMPLE_RATE), settings.is_speech
        self._silence = np.where(np.arange(len(self._is_letter)) == settings.alphabet.blank, 0, -100).astype(np.float32)
        self._hop = HOP
        self._odd_byte = b""
        # Positions are in the network's frames, from the start of the stream.
        self._samples, self._held_from = np.zeros(0, np.float32), 0
        self._outputs, self._open_from = np.zeros((0, len(self._silence)), np.float32), 0  # of the open segment
        self._spoke_until = -math.inf
        self._partial: str | None = ""

    def feed(self, audio: bytes | np.ndarray) -> list[Segment]:
        """Take little-endian 16-bit mono bytes, or an array. Returns the segments that a pause has closed."""
        if isinstance(audio, bytes | bytearray | memoryview):
            data = self._odd_byte + bytes(audio)
            audio, self._odd_byte = np.frombuffer(data, "<i2", len(data) // 2), data[len(data) // 2 * 2 :]
        if not isinstance(audio := as_array(audio), np.ndarray):
            raise InputError(f"live audio must be bytes or a NumPy array, not {type(audio).__name__}")
        segments = []
        for _, block in array_blocks(audio, self._rate):
            self._hold(mono(block))
            while (new := self._received_until - self._run_until) >= self._frames(self._hop):
                self._run_window(self._run_until + min(new, self._frames(CATCH_UP)))
                segments += self._close_at_pause()
        return segments

    @property
    def partial(self) -> str:
        """The text since the last closed segment. It can still change."""
        if self._partial is None:
            start, end = (x * self._frame / SAMPLE_RATE for x in (self._open_from, self._run_until))
            spoken = len(self._letters()) > 0
            self._partial = self._draft.decode(Emissions(start, end, self._outputs)).text if spoken else ""
        return self._partial

    def finish(self) -> list[Segment]:
        """Close the open segment now. Feeding can go on afterwards."""
        if self._resampler:
            self._samples = np.append(self._samples, self._resampler.resample_chunk(self._samples[:0], last=True))
            self._resampler.clear()
        if self._received_until > self._run_until:
            self._run_window(self._received_until)
        return self._close(self._run_until, is_end=True, insist=self._may_have_missed())

    def _hold(self, samples: np.ndarray) -> None:
        self._samples = np.append(
            self._samples, self._resampler.resample_chunk(samples) if self._resampler else samples
        )

    def _frames(self, seconds: float) -> int:
        return round(seconds * SAMPLE_RATE / self._frame)

    @property
    def _received_until(self) -> int:
        return self._held_from + len(self._samples) // self._frame

    @property
    def _run_until(self) -> int:
        return self._open_from + len(self._outputs)

    def _span(self, start: int, stop: int) -> np.ndarray:
        return self._samples[(start - self._held_from) * self._frame : (stop - self._held_from) * self._frame]

    def _letters(self) -> np.ndarray:
        return self._open_from + np.flatnonzero(self._is_letter[self._outputs.argmax(1)])

    def _run_window(self, stop: int) -> None:
        start = max(self._run_until - self._frames(WINDOW - HOP), self._held_from)
        outputs, samples = np.tile(self._silence, (stop - start, 1)), self._span(start, stop)
        if any(True for _ in sounding(samples)):
            started = time.perf_counter()
            log_probs = self._draft.acoustic(samples)[: len(outputs)]
            if self._final.acoustic.settings.is_pretrained:
                self._hop = min(max((time.perf_counter() - started) / DRAFT_SHARE, HOP), CATCH_UP)
            outputs[: len(log_probs)] = log_probs
        seam = max(self._run_until - self._frames(REDONE), self._open_from)
        # Two runs can place a letter a frame apart, so they are joined where neither has one nearby.
        busy = self._is_letter[outputs[seam - start : self._run_until - start].argmax(1)]
        busy |= self._is_letter[self._outputs[seam - self._open_from :].argmax(1)]
        if seam > self._open_from and len(busy) > 4:
            seam += 1 + int(np.convolve(busy[: len(busy) // 2], [1, 1], "valid").argmin())
        self._outputs = np.concatenate([self._outputs[: seam - self._open_from], outputs[seam - start :]])
        self._partial = None

    def _close_at_pause(self) -> list[Segment]:
        letters, pause = self._letters(), self._frames(PAUSE)
        if not len(letters):
            cut = max(self._run_until - self._frames(REDONE + PAUSE), self._open_from)
            if not self._may_have_missed():
                return self._close(cut)
            return self._close(cut, insist=True) if cut - self._open_from >= self._frames(MISSED) else []
        gaps = np.diff(letters, append=self._run_until)
        if gaps.max() >= pause:
            last = np.flatnonzero(gaps >= pause)[-1]
            return self._close(int(letters[last]) + pause // 2)
        if len(self._outputs) >= self._frames(LONGEST):
            gaps[letters > self._run_until - self._frames(REDONE)] = 0  # those can still change
            widest = int(np.argmax(gaps * (letters > self._open_from + len(self._outputs) // 2)))
            return self._close(int(letters[widest] + (gaps[widest] + 1) // 2) if widest else self._run_until)
        return []

    def _may_have_missed(self) -> bool:
        """Whether there is sound in which the final network could hear words, although the draft's hears none."""
        differ = self._draft.acoustic is not self._final.acoustic
        return differ and any(True for _ in sounding(self._span(self._open_from, self._run_until)))

    def _close(self, cut: int, is_end: bool = False, insist: bool = False) -> list[Segment]:
        """Give the final text before `cut`, and forget all that no later run needs."""
        letters, segments = self._letters(), []
        if insist or (len(letters) and letters[0] < cut):
            follows_speech = (letters[0] if len(letters) else self._open_from) - self._spoke_until < self._frames(
                CONTEXT / 2
            )
            start = self._held_from if follows_speech else self._open_from
            keep = (self._open_from * self._frame, math.inf if is_end else cut * self._frame)
            piece = without_padding(Piece(start * self._frame, self._span(start, self._run_until), keep))
            if len(piece.samples) >= SHORTEST * TICK:
                segments.append(self._final.decode(Emissions.of(piece, self._final.acoustic(piece.samples))))
            self._spoke_until = cut
        self._outputs, self._open_from, self._partial = self._outputs[cut - self._open_from :], cut, None
        held_from = max(cut - self._frames(CONTEXT), self._held_from)
        self._samples, self._held_from = self._samples[(held_from - self._held_from) * self._frame :], held_from
        return [segment for segment in segments if segment.words]
