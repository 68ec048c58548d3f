"""Maps a function over items in several processes, none of which outlives the run."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pirtool.ops.definitions import plugins
from pirtool.translator.formats.atomic import STOP_SIGNALS

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_ON_WINDOWS = 61
_SECONDS_TO_CLEAN_UP = 2

_work: Callable[[Any], Any]
"""In a worker, its function. It is sent once, so that it can remember things between items."""


def in_processes(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int, killed: Callable[[Item], Result]
) -> Iterator[Result]:
    """Yield the results in order. For an item that kills its process, the result is `killed(item)`."""
    done = 0
    while done < len(items):
        # A process that is killed takes its pool with it.
        # The next item then runs alone, to see if it was the cause.
        for is_alone in (False, True):
            waiting = items[done : done + 1] if is_alone else items[done:]
            try:
                with _pool(work, min(workers, len(waiting) or 1)) as pool:
                    for future in [pool.submit(_do, item) for item in waiting]:
                        yield future.result()
                        done += 1
            except BrokenProcessPool:
                if is_alone:
                    yield killed(items[done])
                    done += 1


@contextmanager
def _pool(work: Callable[[Any], Any], workers: int) -> Iterator[ProcessPoolExecutor]:
    workers = min(workers, _MOST_ON_WINDOWS) if sys.platform == "win32" else workers
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, None, _start_worker, (work, plugins.loaded_files()))
    try:
        yield pool
    except BaseException:
        _stop([process for process in multiprocessing.active_children() if process not in others])
        raise
    finally:
        pool.shutdown()


def _stop(processes: Sequence[multiprocessing.process.BaseProcess]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
    for process in processes:
        process.join(max(0, deadline - time.monotonic()))
        process.kill()


def _start_worker(work: Callable[[Any], Any], plugin_files: Sequence[Path]) -> None:
    global _work
    _work = work
    _handle_stops(signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for file in plugin_files:  # a worker that is spawned, not forked, starts without them
        plugins.load_file(file)


def _handle_stops(handler: Any) -> None:
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_SECONDS_TO_CLEAN_UP)
    os._exit(1)


def _do(item: object) -> Any:
    """Do one item. A stop unwinds it, so that its files and processes go, and then ends the worker."""
    try:
        _handle_stops(signal.default_int_handler)
        try:
            return _work(item)
        finally:
            _handle_stops(signal.SIG_DFL)
    except KeyboardInterrupt:
        os._exit(1)
