"""Work for the tests to hand to workers, and ways to watch the workers."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from graphtag.errors import AudioError


def obey(order):
    """Return the order, after misbehaving in the way that it names."""
    if order == "hang":
        time.sleep(600)
    elif order == "crash":
        signal.raise_signal(signal.SIGSEGV)
    elif order == "refuse":
        raise AudioError("The file holds only silence.")
    elif order == "bug":
        return {}["key"]
    elif order == "unsendable":
        return lambda: None
    elif order == "chatter":
        os.write(1, b"noise")
    elif order == "slow":
        time.sleep(0.3)
    elif isinstance(order, Path):
        order.write_text(str(os.getpid()))
        time.sleep(600)
    return order


def after_a_pause(number):
    time.sleep(0.03)
    return number**2


class CountsLoads:
    """A function that returns how often this process has unpickled it, and its number of BLAS threads."""

    loads = 0

    def __reduce__(self):
        return _load, ()

    def __call__(self, _):
        return CountsLoads.loads, os.environ["OPENBLAS_NUM_THREADS"]


def _load():
    CountsLoads.loads += 1
    return CountsLoads()


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def eventually(condition):
    """Wait up to a minute for `condition()` to be true, and return its last value."""
    deadline = time.monotonic() + 60
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value
