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


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    import psutil  # Workers import this module, and do not need it.

    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def map_isolated(
    function: Callable[[Item], Result], items: Iterable[Item], *, jobs: int, timeout: float
) -> Generator[tuple[Item, Result | Failure], None, None]:
    """Yield each item with `function(item)` or a Failure, in the items' order.

    `function` must be importable, and is sent once to each worker. `timeout` is in seconds for each item.
    Closing the iterator ends the workers.
    """
    if jobs < 1:
        raise InputError(f"The number of jobs must be at least 1, not {jobs}.")
    pickled_function = pickle.dumps(function)
    workers = [Worker(pickled_function) for _ in range(jobs)]
    tasks: queue.SimpleQueue[tuple[Item, Future[Any]] | None] = queue.SimpleQueue()

    def submit(item: Item) -> Future[Any]:
        future: Future[Any] = Future()
        tasks.put((item, future))
        return future

    def run_tasks(worker: Worker) -> None:
        for item, future in iter(tasks.get, None):
            try:
                future.set_result(worker.call(item, timeout))
            except Exception as error:
                future.set_exception(error)

    try:
        for worker in workers:  # An executor's threads would hold up the exit until every task was done.
            threading.Thread(target=run_tasks, args=(worker,), daemon=True).start()
        yield from in_order(submit, Future.result, items, AHEAD * jobs)
    finally:
        # While Python exits, a frozen thread may hold a pipe's lock. The workers then end by themselves.
        if not sys.is_finalizing():
            for worker in workers:
                worker.close()
                tasks.put(None)


def in_order(
    submit: Callable[[Item], Any], collect: Callable[[Any], Result], items: Iterable[Item], window: int
) -> Generator[tuple[Item, Result], None, None]:
    """Yield each item with its result, with at most `window` items submitted and not yet collected."""
    pending: deque[tuple[Item, Any]] = deque()
    for item in items:
        pending.append((item, submit(item)))
        if len(pending) >= window:
            first, future = pending.popleft()
            yield first, collect(future)
    while pending:
        first, future = pending.popleft()
        yield first, collect(future)


def raise_if_internal_error(failures: Sequence[Failure]) -> None:
    """Raise GraphtagError if several files failed, and all in the same unexpected way.

    It is meant for a run in which no file worked.
    """
    kinds = {failure.reason.partition(":")[0] for failure in failures}  # Details may name the file.
    if len(failures) > 1 and len(kinds) == 1 and all(failure.unexpected for failure in failures):
        raise GraphtagError(
            f"All {len(failures):,} files failed in the same way, so graphtag or a package that it uses is "
            f"at fault, not your files. {failures[0].reason} Upgrade graphtag, or report this with the "
            "output of `pip list`. The next scan tries the files again."
        )


class Worker:
    """One process that calls a pickled function. It starts when needed, and again after a hang or crash."""

    def __init__(self, pickled_function: bytes) -> None:
        self._pickled_function = pickled_function
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def call(self, item: object, timeout: float) -> Any:
        """Return the function's result for the item, or a Failure.

        Raises GraphtagError if no process starts.
        """
        process = self._process
        if process is None or process.poll() is not None:
            process = self._start()
        return _request(process, item, timeout)

    def close(self) -> None:
        """End the process for good. Safe from another thread while `call` waits."""
        with self._lock:
            self._closed = True
            if self._process:
                _kill(self._process)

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
        if isinstance(reply := _request(process, self._pickled_function, _START_SECONDS), Failure):
            _kill(process)
            raise GraphtagError(f"A worker process could not start. {reply.reason}")
        return process


def _request(process: subprocess.Popen[bytes], message: object, timeout: float) -> Any:
    """Send a message to a worker and return its reply, or a Failure if it crashes or takes too long."""
    assert process.stdin and process.stdout
    request = pickle.dumps(message)
    timed_out = threading.Event()

    def give_up() -> None:
        timed_out.set()
        process.kill()

    watchdog = threading.Timer(timeout, give_up)
    watchdog.start()
    try:
        process.stdin.write(request)
        process.stdin.flush()
        reply = pickle.load(process.stdout)
    except (OSError, EOFError, ValueError, pickle.UnpicklingError):
        _kill(process)
        if timed_out.is_set():
            return Failure(f"Its analysis was stopped after {timeout:g} s.")
        reason = f"The process that worked on it crashed (exit status {process.returncode})."
        return Failure(reason, unexpected=True)
    finally:
        watchdog.cancel()
        watchdog.join()
    if timed_out.is_set():
        _kill(process)
    return reply


def _kill(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin and process.stdout
    process.kill()
    with suppress(subprocess.TimeoutExpired):  # A read from a dead network drive outlasts even a kill.
        process.wait(5)
    with suppress(OSError):
        process.stdin.close()
    process.stdout.close()


def _serve() -> None:
    """Run a worker: unpickle the function from the first request, then call it on each later one."""
    # Move the pipes off the standard streams, where the function's own output would corrupt them.
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(incoming, requests), daemon=True).start()
    loaded: list[Callable[[Any], Any]] = []
    replies.write(_attempt(lambda pickled: loaded.append(pickle.loads(pickled)), requests.get()))
    while True:
        replies.flush()
        item = requests.get()
        replies.write(_attempt(loaded[0], item))


def _receive(incoming: BinaryIO, requests: queue.SimpleQueue[Any]) -> None:
    """Queue the requests, and exit when the input closes, so that no worker outlives its parent."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        os._exit(1)


def _attempt(function: Callable[[Any], object], item: object) -> bytes:
    """Return `function(item)`, or the Failure that it ends in, pickled."""
    try:
        return pickle.dumps(function(item))
    except GraphtagError as error:
        return pickle.dumps(Failure(str(error)))
    except Exception as error:
        reason = f"graphtag failed with an unexpected {type(error).__name__}: {error}."
        return pickle.dumps(Failure(reason, unexpected=True))
