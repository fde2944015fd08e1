"""Recognition on the workers of a Dask cluster, which see the same files and models under the same paths."""

import hashlib
import json
import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, lru_cache
from importlib.metadata import version
from itertools import groupby, islice
from typing import Any

from deepspeech.data.shards.members import stamp_of
from deepspeech.errors import InputError, first_line, require_extra
from deepspeech.recognize.journal import Journal
from deepspeech.recognize.pipeline import Recording
from deepspeech.recognize.recognizer import Recognizer
from deepspeech.transcript import Transcript

TASK_ITEMS, TASK_BYTES = 8, 1e6  # a task is full at either
AHEAD = 8  # tasks in hand, for each of the cluster's threads
CONNECT_SECONDS = 10
Outcome = tuple[str, bool]  # a transcript as JSON and True, or why there is none
log = logging.getLogger(__name__)
_opening = threading.Lock()


class Cluster:
    """`options` are those of `Recognizer`. This machine opens the model too, so that wrong ones fail at once."""

    def __init__(self, address: str, options: dict[str, Any]) -> None:
        require_extra("cluster", "--cluster", "distributed")
        local: dict[str, Any] = options | {"device": "cpu"}
        self.recognizer, self._address = Recognizer(**local), address
        # The default model is named, or a worker with no network would fall back to another.
        paths = {"model": list(map(_absolute, options.get("model") or [self.recognizer.name]))}
        paths |= {name: _absolute(options[name]) for name in ("lm", "rescore") if options.get(name)}
        self._options = json.dumps({"threads": 1} | options | paths)
        self._journal: Journal | None = None

    def transcribe[Item](
        self,
        items: Sequence[Item],
        files: Sequence[str],
        recordings: Callable[[Sequence[Item]], Iterable[Recording]],
        job: str | None,
    ) -> Iterator[Transcript | InputError]:
        """In order. Each item reads its one of `files`, and a worker turns items into `recordings`.

        `job` describes all else that decides the results. With one, they are kept until `finish`, and the same job
        goes on from them.
        """
        from distributed import Client

        try:
            client = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{self._address}: no Dask scheduler answers ({first_line(error)})") from error
        with ExitStack() as stack:
            stack.enter_context(client)
            if job:
                facts = (job, self._identity(), items, list(map(cache(stamp_of), files)))
                self._journal = stack.enter_context(Journal(hashlib.sha256(ascii(facts).encode()).hexdigest()))
            if done := self._journal.done if self._journal else {}:
                log.info("Going on after the %d results that an earlier run left", len(done))
            left = [i for i in range(len(items)) if i not in done]
            outcomes = self._run(client, ([items[i] for i in task] for task in _tasks(left, files)), recordings)
            for number in range(len(items)):
                text, is_read = (done[number], True) if number in done else next(outcomes)
                if self._journal and is_read and number not in done:
                    self._journal.add(number, text)
                yield Transcript.from_json(text) if is_read else InputError(text)

    def finish(self) -> None:
        """The job's output is whole."""
        if self._journal:
            self._journal.delete()

    def _identity(self) -> list[Any]:
        folder, lm = self.recognizer.folder, self.recognizer.lm_path
        files = [*(sorted(folder.path.rglob("*")) if folder else []), *filter(None, [lm])]
        return [self._options, version("deepspeech-ctc"), [stamp_of(str(file)) for file in files]]

    def _run(self, client: Any, tasks: Iterator[Sequence[Any]], recordings: Any) -> Iterator[Outcome]:
        from distributed import KilledWorker

        if not client.nthreads():
            log.warning("%s has no workers yet; waiting for one", self._address)
        shared = client.submit(lambda: recordings, pure=False)  # sent once, since it may hold noise
        pending, threads = deque[tuple[Any, int]](), 0
        while True:
            if len(pending) <= AHEAD * threads // 2:
                threads = max(sum(client.nthreads().values()), 1)
                for task in islice(tasks, max(AHEAD * threads - len(pending), 0)):
                    arguments = (self._options, version("deepspeech-ctc"), shared, _Opaque(task))
                    pending.append((client.submit(_work, *arguments, pure=False), len(task)))
            if not pending:
                return
            future, count = pending.popleft()
            try:
                outcomes, warnings = future.result()
            except KilledWorker:
                outcomes, warnings = [("several workers in turn died on it, or on one beside it", False)] * count, []
            except InputError as error:
                raise InputError(f"on a worker: {error}") from error
            except Exception as error:  # Dask's errors share no base class
                raise InputError(f"{self._address}: the cluster failed ({first_line(error)})") from error
            for warning in warnings:
                log.warning("%s", warning)
            yield from outcomes


class _Opaque:
    """Dask would look inside a list for tasks and their keys."""

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items


def _tasks(numbers: Sequence[int], files: Sequence[str]) -> Iterator[list[int]]:
    """The spans of one recording stay together, since each task decodes it from its start."""
    task, size = list[int](), 0
    for file, run in groupby(numbers, files.__getitem__):
        task, size = [*task, *run], size + (os.path.getsize(file) if os.path.isfile(file) else 0)  # noqa: PTH113, PTH202
        if size >= TASK_BYTES or len(task) >= TASK_ITEMS:
            yield task
            task, size = [], 0
    yield from filter(None, [task])


def _absolute(name: str) -> Any:
    return os.path.abspath(name) if os.path.exists(name) else name  # noqa: PTH100, PTH110


@lru_cache(2)
def _recognizer(options: str, release: str) -> Recognizer:
    if (own := version("deepspeech-ctc")) != release:
        raise InputError(f"it has deepspeech {own}, not {release}")
    return Recognizer(**json.loads(options))


def _work(options: str, release: str, recordings: Any, task: _Opaque) -> tuple[list[Outcome], list[str]]:
    with _opening:
        recognizer = _recognizer(options, release)
    warnings, thread, handler = list[str](), threading.get_ident(), logging.Handler(logging.WARNING)
    handler.addFilter(lambda record: record.thread == thread and warnings.append(record.getMessage()))  # type: ignore
    logging.getLogger("deepspeech").addHandler(handler)
    try:
        results = list(recognizer.transcribe_recordings(recordings(task.items)))
    finally:
        logging.getLogger("deepspeech").removeHandler(handler)
    return [(x.to_json(), True) if isinstance(x, Transcript) else (str(x), False) for x in results], warnings
