"""Concurrent work that ends together."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

_T = TypeVar("_T")


async def together(*work: Awaitable[_T]) -> list[_T]:
    """Like `asyncio.gather`, but a failure or a cancellation ends the rest, and waits for them, first."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        return await asyncio.gather(*map(asyncio.shield, tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def despite_cancellation(cleaning: Awaitable[None]) -> None:
    """A cancellation takes effect only once this has ended."""
    task = asyncio.ensure_future(cleaning)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise


async def before_cancellation(work: Callable[[asyncio.Event], Awaitable[_T]]) -> _T:
    """Gives the result of `work` even if cancelled meanwhile, which sets its event.

    The cancellation then strikes at the caller's next wait. A second one ends `work` at once.
    """
    cancelled = asyncio.Event()
    task = asyncio.ensure_future(work(cancelled))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        cancelled.set()
        try:
            return await task
        finally:
            if caller := asyncio.current_task():
                caller.cancel()


async def until_set(event: asyncio.Event, work: Awaitable[None]) -> None:
    """Waits for `work`, but gives it up once `event` is set."""
    tasks = [asyncio.ensure_future(work), asyncio.ensure_future(event.wait())]
    try:
        for done in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            done.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def unless_one_fails(work: Awaitable[_T], servants: Sequence["asyncio.Task[None]"]) -> _T:
    """Awaits `work`, but raises the error of a task that it depends on, and that ends only by failing."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.wait([task, *servants], return_when=asyncio.FIRST_COMPLETED)
        for servant in (each for each in servants if each.done()):
            servant.result()
        return await task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
