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
from scrapy_srv.health.repair import Repair, RepairResult
from scrapy_srv.health.runs import Run, Verdict

ENOUGH_SAVED_PAGES = 20


def add_arguments(parser: ArgumentParser) -> None:
    add_history(parser)


def run(opts: Namespace, settings: Settings) -> int:
    min_confidence = Config.from_settings(settings).min_confidence
    with open_history(opts, settings) as history:
        drifted = [pair for status in statuses(history, opts) for pair in status.drifted]
        if not drifted:
            print("The last runs show no drift, so there is nothing to repair.")
        outcomes = []
        for verdict, pages in _with_pages(history, drifted, settings):
            with progress_bar() as progress:
                outcomes.append(Repair(history, verdict, pages, min_confidence, progress).run())
            _print(outcomes[-1])
    return 0 if all(outcome.complete for outcome in outcomes) else 1


def _with_pages(
    history: History, drifted: list[tuple[Run, Verdict]], settings: Settings
) -> list[tuple[Verdict, dict[str, str]]]:
    """The remembered pages that each run saved, and the others downloaded if those are few."""
    saved = [(verdict, history.witnesses(run, verdict.subject)) for run, verdict in drifted]
    wanted = [
        (pages, url)
        for verdict, pages in saved
        if len(pages) < ENOUGH_SAVED_PAGES and any(alarm.field for alarm in verdict.alarms)
        for url in history.reference(verdict.subject).memory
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
