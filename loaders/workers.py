"""Run a function over many items in worker processes, where an item that hangs or crashes fails alone.

Workers are plain subprocesses that talk over their standard streams. Unlike `multiprocessing`, that
neither imports the caller's main script again nor forks a process that has threads.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeVar

from graphtag.errors import GraphtagError, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

AHEAD = 64  # Results that may wait, for each worker, behind a slow item or a busy caller.
_START_SECONDS = 120
_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"
ENVIRONMENT = {
    **dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
    ),
    # glibc would hand each song's arrays back to the kernel, and fault the pages in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


@dataclass(frozen=True)
class Failure:
    """Why an item has no result, in words for the user. An `unexpected` one may be graphtag's own fault."""

    reason: str
    unexpected: bool = False


def refuse_own_fault(failures: Sequence[Failure]) -> None:
    """For a run in which no file worked: raise if several failed, and all in one unexpected way."""
    kinds = {failure.reason.partition(":")[0] for failure in failures}  # Details may name the file.
    if len(failures) > 1 and len(kinds) == 1 and all(failure.unexpected for failure in failures):
        raise GraphtagError(
            f"All {len(failures):,} files failed in the same way, so graphtag or a package that it uses is "
            f"at fault, not your files. {failures[0].reason} Upgrade graphtag, or report this with the "
            "output of `pip list`. The next scan tries the files again."
        )


def map_isolated(
    function: Callable[[Item], Result], items: Iterable[Item], *, jobs: int, timeout: float
) -> Generator[tuple[Item, Result | Failure], None, None]:
    """Each item with `function(item)` or a Failure, in the items' order.

    `function` must be importable and is sent once to each worker. `timeout` is in seconds an item.
    Closing the iterator ends the workers.
    """
    if jobs < 1:
        raise InputError(f"The number of jobs must be at least 1, not {jobs}.")
    recipe = pickle.dumps(function)
    workers = [Worker(recipe) for _ in range(jobs)]
    tasks: queue.SimpleQueue[tuple[Item, Future[Any]] | None] = queue.SimpleQueue()

    def submit(item: Item) -> Future[Any]:
        future: Future[Any] = Future()
        tasks.put((item, future))
        return future

    def attend(worker: Worker) -> None:
        for item, future in iter(tasks.get, None):
            try:
                future.set_result(worker.call(item, timeout))
            except Exception as error:
                future.set_exception(error)

    try:
        for worker in workers:  # An executor's threads would hold up the exit until every task was done.
            threading.Thread(target=attend, args=(worker,), daemon=True).start()
        yield from in_order(submit, Future.result, items, AHEAD * jobs)
    finally:
        for worker in workers:
            worker.close()
            tasks.put(None)


def in_order(
    submit: Callable[[Item], Any], collect: Callable[[Any], Result], items: Iterable[Item], window: int
) -> Generator[tuple[Item, Result], None, None]:
    """Each item with its result, with at most `window` submitted and not yet collected."""
    pending: deque[tuple[Item, Any]] = deque()
    for item in items:
        pending.append((item, submit(item)))
        if len(pending) >= window:
            first, future = pending.popleft()
            yield first, collect(future)
    while pending:
        first, future = pending.popleft()
        yield first, collect(future)


class Worker:
    """One process that calls a pickled function. It starts when needed, and again after a hang or crash."""

    def __init__(self, recipe: bytes) -> None:
        self._recipe = recipe
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def call(self, item: object, timeout: float) -> Any:
        """The function's result for the item, or a Failure. Raises GraphtagError if no process starts."""
        process = self._process
        if process is None or process.poll() is not None:
            process = self._start()
        return _ask(process, item, timeout)

    def close(self) -> None:
        """End the process for good. Safe from another thread while `call` waits."""
        with self._lock:
            self._closed = True
            if self._process:
                _end(self._process)

    def _start(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise GraphtagError("The worker was stopped.")
            process = self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | ENVIRONMENT,
                start_new_session=True,  # Ctrl-C is the parent's to handle,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # on Windows too.
            )
        if isinstance(answer := _ask(process, self._recipe, _START_SECONDS), Failure):
            _end(process)
            raise GraphtagError(f"A worker process could not start. {answer.reason}")
        return process


def _ask(process: subprocess.Popen[bytes], message: object, timeout: float) -> Any:
    assert process.stdin and process.stdout
    request = pickle.dumps(message)
    late = threading.Event()

    def give_up() -> None:
        late.set()
        process.kill()

    watchdog = threading.Timer(timeout, give_up)
    watchdog.start()
    try:
        process.stdin.write(request)
        process.stdin.flush()
        answer = pickle.load(process.stdout)
    except (OSError, EOFError, ValueError, pickle.UnpicklingError):
        _end(process)
        if late.is_set():
            return Failure(f"It was given up after {timeout:g} s.")
        return Failure(f"The process that worked on it crashed (exit status {process.returncode}).", True)
    finally:
        watchdog.cancel()
        watchdog.join()
    if late.is_set():
        _end(process)
    return answer


def _end(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin and process.stdout
    process.kill()
    with suppress(subprocess.TimeoutExpired):  # A read from a dead network drive outlasts even a kill.
        process.wait(5)
    with suppress(OSError):
        process.stdin.close()
    process.stdout.close()


def _serve() -> None:
    """A worker's life. The pipes leave the standard streams, where the function could disturb them."""
    incoming, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    loaded: list[Callable[[Any], Any]] = []
    answers.write(_attempt(lambda recipe: loaded.append(pickle.loads(recipe)), requests.get()))
    while True:
        answers.flush()
        item = requests.get()
        answers.write(_attempt(loaded[0], item))


def _listen(incoming: BinaryIO, requests: queue.SimpleQueue[Any]) -> None:
    """Pass requests on. Input ends when the parent does, however it ends, and then so does the worker."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        os._exit(1)


def _attempt(function: Callable[[Any], object], item: object) -> bytes:
    try:
        return pickle.dumps(function(item))
    except GraphtagError as error:
        return pickle.dumps(Failure(str(error)))
    except Exception as error:
        return pickle.dumps(
            Failure(f"graphtag failed with an unexpected {type(error).__name__}: {error}.", True)
        )
