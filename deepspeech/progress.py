"""Progress on standard error: a bar on a terminal, and now and then a line in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

LOG_SECONDS = 10
log = logging.getLogger(__name__)


@contextmanager
def progress_bar(title: str, shown: bool = True) -> Iterator[Callable[..., None]]:
    """Gives a function of the share done and an optional note. Shows nothing unless INFO messages are on."""
    if not shown:
        yield lambda share, note="": None
        return
    if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
        from rich import progress
        from rich.console import Console

        columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn())
        labels = [progress.TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[note]}")]
        console = Console(stderr=True)
        with progress.Progress(
            labels[0], *columns, labels[1], console=console, transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            task = bar.add_task(title, total=1, note="")
            yield lambda share, note="": bar.update(task, completed=share, note=note)
        return
    last_time, last_share = time.monotonic(), None

    def report(share: float, note: str = "") -> None:
        nonlocal last_time, last_share
        now = time.monotonic()
        if last_share is None:
            last_time, last_share = now, share
        elif now - last_time >= LOG_SECONDS and share > last_share:
            left = timedelta(seconds=round(max(1 - share, 0) * (now - last_time) / (share - last_share)))
            log.info("%s: %d%%, %s left%s", title, 100 * share, left, note and f", {note}")
            last_time, last_share = now, share

    yield report


def tracked[Item](items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
    with progress_bar(title) as report:
        for done, item in enumerate(items, 1):
            yield item
            report(done / total)
