"""Work on many pages, shared among processes. The results do not depend on how many there are."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from scrapy_srv.fields.srv import project_features
from scrapy_srv.schema.report import Progress

MIN_PAGES = 80
"""Fewer pages than this are done sooner than the processes could start."""
MAX_WORKERS = 4
"""Each takes about 350 MB."""
MAX_BATCH = 100

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def in_batches(
    work: Callable[[Sequence[Item]], Outcome],
    items: Sequence[Item],
    stage: str,
    progress: Progress,
    *,
    pages: int,
) -> Iterator[Outcome]:
    """What `work` makes of each batch of the items, in order. All three must pickle."""
    from joblib import Parallel, cpu_count, delayed

    # joblib replaces a worker that has grown by 300 MB, which loses nothing, and warns from a
    # thread of its own, where `catch_warnings` is not safe.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
    # A project's features are registered in this process alone.
    shared = pages >= MIN_PAGES and len(items) > 1 and not project_features()
    workers = min(cpu_count(), MAX_WORKERS) if shared else 1
    size = min(MAX_BATCH, len(items) // (4 * workers) + 1)
    starts = range(0, len(items), size)
    outcomes = Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None)(
        delayed(work)(items[start : start + size]) for start in starts
    )
    for outcome, start in zip(outcomes, starts, strict=True):
        progress(stage, min(start + size, len(items)), len(items))
        yield outcome
