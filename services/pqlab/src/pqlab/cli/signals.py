"""Stopping a run when its command gets a signal, or someone cancels it through the store."""

import asyncio
import signal
from collections.abc import Callable
from typing import Any


async def until_signal(
    task: asyncio.Task[Any],
    stop: Callable[[], object],
    is_cancelled: Callable[[], bool] = bool,
    ignores: Callable[[int], bool] = lambda _: False,
) -> int | None:
    """The signal that stopped the task, if one did. A second does not cut the cleaning up short.

    `is_cancelled` is asked once a second, and counts as SIGTERM.
    """
    received: list[int] = []

    def receive(number: int) -> None:
        if ignores(number):
            return
        if not received:
            stop()
        received.append(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Not SIGHUP under nohup.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, receive, number)
    while not (await asyncio.wait([task], timeout=1))[0]:
        if is_cancelled():
            receive(signal.SIGTERM)
    if not task.cancelled():
        task.result()
    return received[0] if received else None
