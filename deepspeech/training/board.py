"""Scalars for TensorBoard. A run goes on without them if they cannot be written."""

import logging
import os
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

log = logging.getLogger(__name__)


class Board:
    """TensorBoard's own writer fails on a thread of its own, where the failure cannot be handled."""

    def __init__(self, folder: Path | None, first_step: int) -> None:
        self._path = folder and folder / f"events.out.tfevents.{time.time_ns()}.{os.getpid()}"
        self._write(file_version="brain.Event:2")
        self._write(
            step=first_step, session_log=SessionLog(status=SessionLog.START)
        )  # hides a killed run's later steps

    def record(self, step: int, section: str, **values: float) -> None:
        scalars = [{"tag": f"{section}/{name}", "simple_value": value} for name, value in values.items()]
        self._write(step=step, summary={"value": scalars})

    def _write(self, **fields: Any) -> None:
        if self._path is None:
            return
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
        except OSError as error:
            log.warning("%s: %s; going on without logs", self._path.parent, error.strerror)
            self._path = None
