"""Spreads independent jobs, such as recordings, over the cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress

from girsdf_ros.core.processes.interruption import TERMINAL_SIGNALS, end_with_parent, signalled

NICENESS = 5
MOST_WORKERS = 16
"""Each may load a detector of its own, at about half a gigabyte."""


def map_in_processes[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job]
) -> Generator[Result, None, None]:
    """Results in the jobs' order. `work`, jobs and results must pickle. The first error is raised
    here, and ends the jobs that are still running."""
    workers = min(len(jobs), len(os.sched_getaffinity(0)), MOST_WORKERS)
    if workers < 2:
        yield from map(work, jobs)
        return
    # Forking would copy a process whose decoder and inference threads are already running.
    context = multiprocessing.get_context("spawn")
    others = set(multiprocessing.active_children())
    # The pool starts a process that frees its semaphores, and that one must outlive the terminal.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, TERMINAL_SIGNALS)
    try:
        pool = ProcessPoolExecutor(workers, context, _prepare_worker)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    with pool:
        try:
            # pool.map would cancel jobs, and Python may then print a traceback as workers end.
            futures = deque(pool.submit(_unwinding, work, job) for job in jobs)
            while futures:
                yield futures.popleft().result()
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def read_ahead[Result](items: Iterator[Result], count: int) -> Generator[Result, None, None]:
    """Prefetches `count` items in a thread. Errors are raised in order. No item may be None."""
    pool = ThreadPoolExecutor(1, "ahead")
    try:
        coming = deque(pool.submit(next, items, None) for _ in range(count))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)


def background_worker(name: str, realtime: bool) -> ThreadPoolExecutor:
    """A thread for a slow network. Live, it gives way to the work that each frame needs."""
    return ThreadPoolExecutor(1, name, _lower_priority if realtime else None)


def _lower_priority() -> None:
    # On Linux a thread has a priority of its own.
    with suppress(OSError):
        own = os.getpriority(os.PRIO_PROCESS, threading.get_native_id())
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), own + NICENESS)


def _prepare_worker() -> None:
    for number in TERMINAL_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    end_with_parent()


def _unwinding[Job, Result](work: Callable[[Job], Result], job: Job) -> Result:
    """Runs the job. On SIGTERM its stack unwinds first, which removes unfinished output."""

    def unwind(*_: object) -> None:
        # The pool repeats the signal, which must not cut the clean-up short.
        if not signalled.is_set():
            signalled.set()
            sys.exit()

    signal.signal(signal.SIGTERM, unwind)
    try:
        return work(job)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # The flag decides, since a library may swallow the exit or turn it into another error.
        if signalled.is_set():
            os._exit(1)
