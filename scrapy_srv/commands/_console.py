"""What subcommands print. Crawled text never becomes markup or a terminal escape."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scrapy_srv.schema.report import Progress, TrainingReport
from scrapy_srv.utils.urls import clean_url

SECONDS_BETWEEN_LOG_LINES = 5
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: object) -> str:
    """The text with its control characters spelled out, as JSON spells them."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", str(text))


def warn(message: object) -> None:
    print(printable(clean_url(str(message))), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Report on stderr: a bar on a terminal, and elsewhere a line every few seconds."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines()
        return
    columns = (*progress.Progress.get_default_columns()[:2], progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def _progress_lines() -> Progress:
    last = monotonic()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        if monotonic() - last >= SECONDS_BETWEEN_LOG_LINES:
            last = monotonic()
            warn(f"{stage}: {done}/{total}")

    return report


def print_table(
    headers: Sequence[str], rows: Iterable[Iterable[object]], title: str | None = None
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(Text(printable(header)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if title:
        print(printable(title))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def print_report(report: TrainingReport) -> None:
    if report.fields:
        print_table(
            ["field", "labels", "found", "rules"],
            [(name, it.labels, it.found, it.rules) for name, it in report.fields.items()],
        )
    if report.problems:
        print("\nLabels to look at:")
    for problem in report.problems:
        print(f"  {printable(problem)}")
    if report.ambiguities:
        print("\nThese fields need one more label, on this page:")
    for ambiguity in report.ambiguities:
        print(f"  {printable(ambiguity)}")
