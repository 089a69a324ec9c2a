"""Whether a scheduled spider is well, by its latest runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain, pairwise

from scrapy_srv.health.history import History
from scrapy_srv.health.reference import Subject
from scrapy_srv.health.runs import SILENCE, Run, Verdict, age


@dataclass
class Status:
    spider: str
    last: Run | None = None
    """The newest run that has ended, or paused at a limit that its owner set."""
    unfinished: list[Run] = field(default_factory=list)
    latest: list[tuple[Run, Verdict]] = field(default_factory=list)
    """Each site's newest verdict, so that a run on one site does not hide another's drift."""
    trouble: str | None = None

    @property
    def drifted(self) -> list[tuple[Run, Verdict]]:
        return [(run, verdict) for run, verdict in self.latest if verdict.alarms]

    @property
    def healthy(self) -> bool:
        return not (self.trouble or self.drifted)


def status_of(history: History, spider: str, max_age: timedelta) -> Status:
    status = Status(spider)
    seen: set[Subject] = set()
    for run in _without_stragglers(history.runs(spider)):
        if status.last and age(run.seen_at) > max_age:
            break
        if not run.has_ended:
            status.unfinished.append(run)
        if run.has_ended or (run.state == "paused" and run.reached_a_limit):
            status.last = status.last or run
        status.latest += [(run, it) for it in run.verdicts if it.subject not in seen]
        seen.update(verdict.subject for verdict in run.verdicts)
    status.trouble = _trouble(status.last, max_age)
    if attempt := history.attempts.failed(spider):
        status.trouble = f"the crawl that began at {attempt.seen_at} left no record; see its log"
    return status


def _without_stragglers(runs: Iterable[Run]) -> Iterator[Run]:
    """Leave out the workers that came just after a shared crawl, and found nothing left to do."""
    for run, before in pairwise(chain(runs, [None])):
        assert run
        is_late = before and age(before.seen_at) - age(run.started_at) < SILENCE
        if not (is_late and run.state == "finished" and all(it.idle for it in run.workers)):
            yield run


def _trouble(last: Run | None, max_age: timedelta) -> str | None:
    if last is None:
        return "no run has ended yet"
    if last.state == "crashed":
        dead = [f"{it.host}, process {it.pid}" for it in last.workers if it.state == "crashed"]
        return f"the last run crashed ({'; '.join(dead)})"
    if last.state == "stopped":
        reasons = {str(worker.reason) for worker in last.workers if worker.state == "stopped"}
        return f"the last run was cut short ({', '.join(sorted(reasons))})"
    if age(last.seen_at) > max_age:
        return f"a run is missing: the last one ended at {last.seen_at}"
    if not any(verdict.tally.pages or verdict.alarms for verdict in last.verdicts):
        return "the last run read no page"
    return None
