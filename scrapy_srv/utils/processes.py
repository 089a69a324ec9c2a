"""A stream of work, shared among processes, in order and in bounded memory."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from importlib import import_module
from time import monotonic
from typing import Any, TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

ALONE_SECONDS = 0.3
"""Work that ends sooner than this starts no process."""
AHEAD = 64
"""How many outcomes may wait for an earlier one, for each process."""

_work: Callable[[Any], Any]


def map_in_order(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], jobs: int, imports: Sequence[str] = ()
) -> Iterator[Outcome]:
    """Like `map`, in `jobs` processes. `work` is pickled once, and unpickled after the `imports`.

    This process is one of them: it takes a task whenever the others have enough, so no core idles
    while they start. Unlike joblib and `Executor.map`, it waits for a slow consumer.
    """
    tasks, started = iter(tasks), monotonic()
    for task in tasks:
        yield work(task)
        if jobs > 1 and monotonic() - started > ALONE_SECONDS:
            break
    else:
        return
    parcel = pickle.dumps(work)
    context = multiprocessing.get_context("spawn")
    # An argument of the initialiser would hold this process up until the other had started.
    parcels = context.Queue()
    parcels.cancel_join_thread()
    pool = ProcessPoolExecutor(jobs - 1, context, _start, (parcels, imports))
    for _ in range(jobs - 1):
        parcels.put(parcel)
    waiting: deque[Future[Outcome]] = deque()
    sent: list[Future[Outcome]] = []
    try:
        for task in tasks:
            sent = [future for future in sent if not future.done()]
            if len(sent) < 3 * (jobs - 1):
                sent.append(future := pool.submit(_run, task))
            else:
                future = Future()
                future.set_result(work(task))
            waiting.append(future)
            while waiting and (waiting[0].done() or len(waiting) > AHEAD * jobs):
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(parcels: "multiprocessing.Queue[bytes]", imports: Sequence[str]) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for name in imports:
        import_module(name)
    _work = pickle.loads(parcels.get())


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(task: Any) -> Any:
    return _work(task)
