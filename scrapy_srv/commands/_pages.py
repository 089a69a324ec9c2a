"""Running a model on the pages that a command names."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from scrapy.settings import Settings

from scrapy_srv.archives import Archive, ArchivedPage, Damage
from scrapy_srv.archives.pages import Entry
from scrapy_srv.commands import _options
from scrapy_srv.commands._console import printable, progress_bar, warn
from scrapy_srv.commands._download import Downloads, download
from scrapy_srv.crawling.config import Config
from scrapy_srv.errors import ExamplesError, PageError, SrvError
from scrapy_srv.loading import load
from scrapy_srv.model.model import Model
from scrapy_srv.page import Page
from scrapy_srv.page.document import MAX_BYTES
from scrapy_srv.schema.files import read_examples
from scrapy_srv.schema.labels import checked_example
from scrapy_srv.schema.report import no_progress
from scrapy_srv.schema.rows import read_rows
from scrapy_srv.store import Store
from scrapy_srv.utils.processes import map_in_order
from scrapy_srv.utils.urls import is_web_url

Outcome = TypeVar("Outcome")

BATCH_BYTES = 2**20
BATCH_PAGES = 32
_EXAMPLES_SUFFIXES = {"jsonl", "jl", "json", "csv", "tsv"}
_EXAMPLE_KEYS = {"html", "json", "fields"}


def add_pages(parser: ArgumentParser, nargs: str = "+") -> None:
    parser.add_argument(
        "pages",
        nargs=nargs,
        metavar="PAGE",
        help="a URL, a saved page, a WARC file, a folder, an HTTP cache, a file of examples, "
        "store:FOLDER, or - for a page on standard input",
    )
    parser.add_argument("--url", help="where a saved page or a folder came from, to resolve links")
    parser.add_argument(
        "-j", "--jobs", type=_options.count, metavar="N", help="processes (default: one a core)"
    )
    _options.add_min_confidence(parser)
    _options.add_encoding(parser)


def add_arguments(parser: ArgumentParser) -> None:
    _options.add_model(parser)
    add_pages(parser)
    parser.add_argument(
        "--images",
        action="store_true",
        help="use the built-in image filter if the model has none of its own",
    )


def print_each(
    opts: Namespace, settings: Settings, describe: Callable[[Model, float, Page], str | None]
) -> int:
    """Print what `describe` says of each page, and return 1 if any page failed."""
    model = load(opts.model)
    if opts.images and not model.image_filter:
        model = model.with_images("builtin")
    least = _options.read_min_confidence(opts, settings)
    run = PageRun(partial(describe, model, least), opts, settings, json=model.reads_json)
    for text in filter(None, run):
        print(printable(text))
    return run.status


class PageRun(Generic[Outcome]):
    """What `work`, which must pickle, makes of each page. Failures are named and counted."""

    def __init__(
        self, work: Callable[[Page], Outcome], opts: Namespace, settings: Settings, *, json: bool
    ) -> None:
        self.read = self.skipped = 0
        self._work = partial(_work_on, work, json)
        self._jobs = opts.jobs or _cores()
        self._imports = Config.from_settings(settings).feature_modules
        self._sources = [it for name in opts.pages for it in _sources(name, opts, json)]
        urls = [source for source in self._sources if isinstance(source, str)]
        self._downloads: Downloads = download(urls, settings)
        self._bytes_read = 0

    @property
    def status(self) -> int:
        return int(bool(self.skipped) or not self.read)

    def __iter__(self) -> Iterator[Outcome]:
        size = sum(source.size for source in self._sources if isinstance(source, Archive))
        batches = map_in_order(self._work, _batches(self._entries()), self._jobs, self._imports)
        # On a terminal, the output itself shows the progress.
        with nullcontext(no_progress) if sys.stdout.isatty() else progress_bar() as progress:
            try:
                for batch in batches:
                    yield from self._counted(batch)
                    percent = 100 * self._bytes_read // size if size else 0
                    progress(f"{self.read:,} pages, % of the files", percent, 100)
            except BrokenExecutor:
                raise SrvError("A process was killed, perhaps for memory. Lower --jobs.") from None
        if self.skipped + self.read != 1 and self.status:
            warn(f"Read {self.read:,} page(s), and skipped {self.skipped:,} as damaged or refused.")

    def _counted(self, batch: list[Outcome | Damage]) -> Iterator[Outcome]:
        for outcome in batch:
            if isinstance(outcome, Damage):
                self.skipped += 1
                warn(outcome)
            else:
                self.read += 1
                yield outcome

    def _entries(self) -> Iterator[Entry]:
        for source in self._sources:
            if isinstance(source, Archive):
                before = self._bytes_read
                for entry in source.entries():
                    self._bytes_read = before + source.bytes_read
                    yield entry
            elif not isinstance(source, str):
                yield from source
            elif source in self._downloads.pages:
                yield ArchivedPage(
                    *self._downloads.pages[source], time=self._downloads.times[source]
                )
            else:
                yield Damage(source, self._downloads.failures[source])


def _sources(name: str, opts: Namespace, json: bool) -> list[Archive | str | Iterable[Entry]]:
    """A string is a URL to download."""
    if is_web_url(name):
        return [name]
    if name == "-":
        return [[ArchivedPage(opts.url or "", sys.stdin.buffer.read(MAX_BYTES + 1))]]
    if name.startswith("store:"):
        return [_stored(Store(name.removeprefix("store:")))]
    if not _holds_examples(Path(name), json):
        return [Archive(name, url=opts.url, json=json)]
    return [
        [ArchivedPage(it["url"], it["html"], time=checked_example(it, 0).time)]
        if "html" in it
        else it["url"]
        for it in read_examples(name, encoding=opts.encoding)
    ]


def _holds_examples(path: Path, json: bool) -> bool:
    """For a model that reads JSON, a .json file is a response, unless it has an example's keys."""
    suffixes = _EXAMPLES_SUFFIXES.intersection(path.name.lower().split(".")[1:][-2:])
    if path.is_dir() or not (json and suffixes == {"json"}):
        return bool(suffixes) and not path.is_dir()
    try:
        return not _EXAMPLE_KEYS.isdisjoint(next(read_rows(path))[1])
    except (ExamplesError, StopIteration):
        return False


def _stored(store: Store) -> Iterator[ArchivedPage]:
    with store:
        for template in store.pages.templates():
            for state in "labelled", "queued":
                for page in store.pages.of_template(template.id, state):
                    time = datetime.fromisoformat(page.time) if page.time else None
                    yield ArchivedPage(page.url, store.pages.html(page.id), time=time)


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.body) if isinstance(entry, ArchivedPage) else 0
        if size >= BATCH_BYTES or len(batch) >= BATCH_PAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _work_on(
    work: Callable[[Page], Outcome], json: bool, batch: list[Entry]
) -> list[Outcome | Damage]:
    outcomes: list[Outcome | Damage] = []
    for entry in batch:
        try:
            outcomes.append(entry if isinstance(entry, Damage) else work(entry.parse(json=json)))
        except PageError as error:
            outcomes.append(Damage(entry[0], str(error)))
    return outcomes


def _cores() -> int:
    """Those that this process may use, which a container can limit."""
    from joblib import cpu_count

    return int(cpu_count())
