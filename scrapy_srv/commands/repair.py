"""Mend the store's model after drift, from the values that healthy runs remembered.

A new version is promoted only if it proves right on remembered pages that it was not taught.
Exits with status 1 if any drifted field is left for a person to label.
"""

from argparse import ArgumentParser, Namespace

from scrapy.settings import Settings

from scrapy_srv.commands._console import print_table, printable, progress_bar
from scrapy_srv.commands._download import download
from scrapy_srv.commands._history import add_history, open_history, statuses
from scrapy_srv.crawling.config import Config
from scrapy_srv.health.history import History
from scrapy_srv.health.objections import objection
from scrapy_srv.health.repair import Repair, RepairResult
from scrapy_srv.health.runs import Run, Verdict

ENOUGH_SAVED_PAGES = 20


def add_arguments(parser: ArgumentParser) -> None:
    add_history(parser)
    parser.add_argument(
        "--redo", action="store_true", help="repair even a site whose repair was rolled back"
    )


def run(opts: Namespace, settings: Settings) -> int:
    min_confidence = Config.from_settings(settings).min_confidence
    with open_history(opts, settings) as history:
        drifted = [pair for status in statuses(history, opts) for pair in status.drifted]
        if not drifted:
            print("The last runs show no drift, so there is nothing to repair.")
        outcomes = []
        for verdict, pages in _with_pages(history, drifted, settings, redo=opts.redo):
            with progress_bar() as progress:
                repair = Repair(history, verdict, pages, min_confidence, progress, redo=opts.redo)
                outcomes.append(repair.run())
            _print(outcomes[-1])
    return 0 if all(outcome.complete for outcome in outcomes) else 1


def _with_pages(
    history: History, drifted: list[tuple[Run, Verdict]], settings: Settings, *, redo: bool
) -> list[tuple[Verdict, dict[str, str]]]:
    """The remembered pages that each run saved, and the others downloaded if those are few."""
    saved = [(verdict, history.witnesses(run, verdict.subject)) for run, verdict in drifted]
    wanted = [
        (pages, url)
        for verdict, pages in saved
        if len(pages) < ENOUGH_SAVED_PAGES
        for reference in [history.reference(verdict.subject, verdict.version)]
        if not objection(history.store, verdict, reference, redo=redo)
        for url in reference.memory | reference.taught
        if url not in pages
    ]
    downloads = download({url for _, url in wanted}, settings)
    for pages, url in wanted:
        if url in downloads.pages:
            pages[url] = downloads.pages[url][1]
    return saved


def _print(outcome: RepairResult) -> None:
    print(printable(outcome))
    if outcome.after:
        rows = [(name, outcome.before[name], after) for name, after in outcome.after.items()]
        print_table(["field", "right before", "right now"], rows)
