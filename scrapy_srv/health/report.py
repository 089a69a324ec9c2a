"""One self-contained HTML page of each field's health over the runs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from jinja2 import Environment, PackageLoader

from scrapy_srv.health.advice import advice_on
from scrapy_srv.health.findings import Finding
from scrapy_srv.health.history import History
from scrapy_srv.health.reference import Subject
from scrapy_srv.health.runs import Run, Verdict
from scrapy_srv.health.status import Status
from scrapy_srv.health.tally import PAGE, PART, share
from scrapy_srv.store.database import now

RUNS_SHOWN = 30
SITES_SHOWN = 200


@dataclass(frozen=True)
class RunPoint:
    """One field in one run."""

    run: Run
    found: float
    confidence: float
    finding: Finding | None


def render(history: History, statuses: Iterable[Status]) -> str:
    spiders = []
    for status in statuses:
        runs = list(islice(history.runs(status.spider), RUNS_SHOWN))
        troubled = sorted(
            (it for _, it in status.latest if it.findings), key=lambda it: not it.alarms
        )
        problems = [(verdict, advice_on(history, verdict)) for verdict in troubled[:SITES_SHOWN]]
        sites = _sites(runs, status)
        spiders.append({"status": status, "runs": runs, "problems": problems, "sites": sites})
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    promotions = history.store.versions.history()[::-1][:RUNS_SHOWN]
    template = templates.get_template("report.html")
    return template.render(spiders=spiders, promotions=promotions, now=now())


def _sites(runs: list[Run], status: Status) -> dict[Subject, dict[str, list[RunPoint]]]:
    """Each site's fields, oldest run first. Drifted sites come first."""
    sites: dict[Subject, dict[str, list[RunPoint]]] = defaultdict(lambda: defaultdict(list))
    for run in reversed(runs):
        for verdict in run.verdicts:
            for column in verdict.tally.keys() - {PAGE}:
                if verdict.tally[column]["seen"]:
                    name = column.replace(PART, ".")
                    sites[verdict.subject][name].append(_point(run, verdict, column))
    drifted = {verdict.subject for _, verdict in status.drifted}
    shown = sorted(sites, key=lambda subject: (subject not in drifted, subject))[:SITES_SHOWN]
    return {subject: dict(sorted(sites[subject].items())) for subject in shown}


def _point(run: Run, verdict: Verdict, column: str) -> RunPoint:
    counts, field = verdict.tally[column], column.partition(PART)[0]
    finding = next((it for it in verdict.findings if it.field == field), None)
    confidence = share(counts, "confidence", "found")
    return RunPoint(run, share(counts, "found", "seen"), confidence, finding)
