"""Running coroutines side by side."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from girsdf_ros.core.processes.interruption import SIGNALS


async def first_to_end[T](*jobs: Coroutine[Any, Any, T]) -> T:
    """Returns or raises as the first job to end does, and cancels the others."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in ended).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def until_signalled() -> None:
    """Waits for a signal. A `KeyboardInterrupt` inside some task would print tracebacks."""
    signalled = asyncio.Event()
    for number in SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    await signalled.wait()
