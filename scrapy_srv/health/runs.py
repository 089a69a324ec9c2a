"""A run of a spider, which may span several processes, and what became of it."""

import os
import socket
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Self
from uuid import uuid4

from scrapy_srv.health.findings import Finding
from scrapy_srv.health.reference import Subject
from scrapy_srv.health.tally import Tally
from scrapy_srv.store.database import now

HEARTBEAT_SECONDS = 5
SILENCE = timedelta(minutes=2)
"""A worker that has not reported for this long is taken for dead."""
CLOSED_ON_DRIFT = "srv_drift"
_LIMITS = {f"closespider_{limit}" for limit in ("itemcount", "pagecount", "timeout")}
_OUT_OF_ITEMS = {"closespider_pagecount_no_item", "closespider_timeout_no_item"}
_PLANNED_ENDS = {"finished", CLOSED_ON_DRIFT, *_LIMITS, *_OUT_OF_ITEMS}
_PAUSES = {"shutdown", *_LIMITS}


def age(time: str) -> timedelta:
    return datetime.now(UTC) - datetime.fromisoformat(time)


@dataclass(frozen=True)
class Worker:
    """One process of a run. A crawl that resumes from its JOBDIR is the same worker again."""

    id: str
    host: str
    pid: int
    resumable: bool
    seen_at: str
    reason: str | None = None
    """Why it closed, or None if it has not."""
    idle: bool = False
    """Whether it shared a queue with others, and found no request there."""

    def __post_init__(self) -> None:
        age(self.seen_at)  # A damaged message must not reach the store.

    @classmethod
    def here(cls, *, resumable: bool = False) -> Self:
        return cls(uuid4().hex, socket.gethostname(), os.getpid(), resumable, now())

    @property
    def state(self) -> str:
        if self.reason is None:
            return "running" if self._is_alive() else "crashed"
        if self.resumable and self.reason in _PAUSES:
            return "paused"
        return "finished" if self.reason in _PLANNED_ENDS else "stopped"

    def _is_alive(self) -> bool:
        if self.host == socket.gethostname() and os.name == "posix":
            try:
                os.kill(self.pid, 0)
            except ProcessLookupError:
                return False
            except PermissionError:
                pass
        return age(self.seen_at) < SILENCE


@dataclass(frozen=True)
class Verdict:
    """How one site fared in one run."""

    subject: Subject
    version: str
    tally: Tally
    findings: list[Finding]

    @property
    def alarms(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.alarm]


@dataclass(frozen=True)
class Run:
    number: int
    spider: str
    started_at: str
    workers: list[Worker]
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def state(self) -> str:
        """`running`, `crashed`, `paused`, `stopped` or `finished`: the first that a worker is."""
        states = {worker.state for worker in self.workers}
        return next(
            filter(states.__contains__, ("running", "crashed", "paused", "stopped")), "finished"
        )

    @property
    def has_ended(self) -> bool:
        return self.state not in ("running", "paused")

    @property
    def reached_a_limit(self) -> bool:
        return any(worker.reason in _LIMITS for worker in self.workers)

    @property
    def seen_at(self) -> str:
        return max(worker.seen_at for worker in self.workers)

    @property
    def pages(self) -> int:
        return round(sum(verdict.tally.pages for verdict in self.verdicts))
