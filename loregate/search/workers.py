"""Read files in batches, on several cores when there are many."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from vault import posix

Output = TypeVar("Output")

_BATCH_SIZE = 50
_FILES_PER_WORKER = 200
_MOST_WORKERS = 8  # one process writes the index, and cannot keep up with more

_work: Callable[[Sequence[str]], Any]  # set in each worker, so that it is never pickled


def in_batches(
    work: Callable[[Sequence[str]], Output], paths: Sequence[str]
) -> Iterator[tuple[int, Output]]:
    """Call `work` on batches of `paths`, and yield the size and result of each, in order."""
    batches = [paths[start : start + _BATCH_SIZE] for start in range(0, len(paths), _BATCH_SIZE)]
    count = min(posix.usable_cores(), len(paths) // _FILES_PER_WORKER, _MOST_WORKERS)
    # A fork copies the locks of other threads, and not the threads that would release them.
    alone = count < 2 or threading.active_count() > 1
    results = map(work, batches) if alone else _in_pool(work, batches, count)
    yield from zip(map(len, batches), results, strict=True)


def _in_pool(
    work: Callable[[Sequence[str]], Output], batches: list[Sequence[str]], count: int
) -> Iterator[Output]:
    """Yield each batch's result from `count` processes. If one dies, do the rest here."""
    # Slow to import, and the prompt hook's small updates never come here.
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    done = 0
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_worker, (work,))
    with suppress(BrokenExecutor), pool:
        # Only a few batches run ahead, or results would pile up in memory.
        running = deque(pool.submit(_run_batch, batch) for batch in batches[: 2 * count])
        while running:
            yield running.popleft().result()
            done += 1
            submitted = done + len(running)
            if submitted < len(batches):
                running.append(pool.submit(_run_batch, batches[submitted]))
    yield from map(work, batches[done:])


def _start_worker(work: Callable[[Sequence[str]], Any]) -> None:
    """Prepare a new worker process."""
    global _work
    _work = work
    posix.ignore_interrupts()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """End this worker when its parent dies, or it would keep the index's lock for ever."""
    import multiprocessing  # as in `_in_pool`

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_batch(batch: Sequence[str]) -> Any:
    return _work(batch)
