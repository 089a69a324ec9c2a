"""Exit with status 1 if the last run drifted, crashed or is missing."""

from argparse import ArgumentParser, Namespace

from scrapy.settings import Settings

from scrapy_srv.commands._console import printable
from scrapy_srv.commands._history import add_history, open_history, statuses
from scrapy_srv.healing.learned import LearnedModels
from scrapy_srv.health import report
from scrapy_srv.health.advice import advice_on
from scrapy_srv.health.history import History
from scrapy_srv.health.status import Status
from scrapy_srv.utils.files import replacing


def add_arguments(parser: ArgumentParser) -> None:
    add_history(parser)
    parser.add_argument(
        "--report", metavar="FILE", help="write an HTML page of health over the runs"
    )
    parser.add_argument(
        "--accept",
        action="store_true",
        help="take the drifted sites as they now are, as when a field is gone for good",
    )


def run(opts: Namespace, settings: Settings) -> int:
    with open_history(opts, settings) as history:
        if opts.accept:
            _accept(history, statuses(history, opts))
        found = statuses(history, opts)
        for status in found:
            print(printable("\n  ".join(_describe(history, status))))
        if opts.report:
            with replacing(opts.report) as file:
                file.write(report.render(history, found).encode(errors="replace"))
    return 0 if all(status.healthy for status in found) else 1


def _accept(history: History, found: list[Status]) -> None:
    for status in found:
        for drifted, verdict in status.drifted:
            with history.store.db.transaction():
                history.accept(drifted, verdict)
                LearnedModels(history.store).forget(verdict.subject)
            print(printable(f"Accepted {verdict.subject.site} as run {drifted.number} found it."))


def _describe(history: History, status: Status) -> list[str]:
    state = "healthy" if status.healthy else status.trouble or "drift"
    lines = [f"{status.spider}: {state}"]
    if last := status.last:
        lines[0] += f" (run {last.number}, {last.pages} pages, {len(last.workers)} worker(s))"
    lines += [f"run {it.number} is {it.state}, since {it.started_at}" for it in status.unfinished]
    for _, verdict in status.latest:
        for finding in verdict.findings:
            lines.append(f"{'drift' if finding.alarm else 'note'}: {finding}")
            lines += [f"  fix: {finding.fix}"] * bool(finding.fix)
        if advice := advice_on(history, verdict):
            lines.append(f"next: {advice.cause} on {verdict.subject.site}. {advice.step}")
    return lines
