"""Show what two models, or two versions in a store, answer differently."""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from functools import partial

from scrapy.settings import Settings

from scrapy_srv.commands import _options, _pages
from scrapy_srv.commands._console import print_table, printable
from scrapy_srv.commands._store import add_store, open_store
from scrapy_srv.evaluation.differences import CHANGES, Difference, differences
from scrapy_srv.loading import load
from scrapy_srv.model.model import Model
from scrapy_srv.utils.structs import to_plain
from scrapy_srv.utils.urls import clean_url


def add_arguments(parser: ArgumentParser) -> None:
    for name in "old", "new":
        parser.add_argument(
            name, metavar=name.upper(), help="a model, or the number of a version in the store"
        )
    _pages.add_pages(parser, "*")
    add_store(parser)
    parser.add_argument(
        "--show",
        type=_options.count,
        default=5,
        metavar="N",
        help="differences to show for each field (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print every difference, a line each")
    parser.add_argument("--exit-code", action="store_true", help="exit with 1 if any differs")


def run(opts: Namespace, settings: Settings) -> int:
    old, new = (_model(source, opts, settings) for source in (opts.old, opts.new))
    if not opts.pages:
        with open_store(opts, settings) as store:
            opts.pages = [f"store:{store.folder}"]
    least = _options.read_min_confidence(opts, settings)
    compare = partial(differences, old, new, min_confidence=least)
    pages = _pages.PageRun(compare, opts, settings, json=old.reads_json or new.reads_json)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    shown = []
    for difference in (it for of_page in pages for it in of_page):
        counts[difference.field][difference.change] += 1
        if opts.json:
            print(printable(json.dumps(to_plain(difference), ensure_ascii=False)))
        elif counts[difference.field].total() <= opts.show:
            shown.append(difference)
    if not opts.json:
        _print_summary(counts, shown, pages.read)
    return pages.status or int(opts.exit_code and bool(counts))


def _model(source: str, opts: Namespace, settings: Settings) -> Model:
    if not source.isdecimal():
        return load(source)
    with open_store(opts, settings) as store:
        return store.versions.load(int(source))


def _print_summary(counts: dict[str, Counter[str]], shown: list[Difference], pages: int) -> None:
    if not counts:
        print(f"No answer differs on {pages:,} page(s).")
        return
    names = sorted(counts, key=lambda name: -counts[name].total())
    rows = [(n, pages - counts[n].total(), *(counts[n][it] for it in CHANGES)) for n in names]
    print_table(["field", "same", *CHANGES], rows, f"Fields that differ, on {pages:,} page(s)")
    for it in sorted(shown, key=lambda it: names.index(it.field)):
        print(printable(clean_url(f"\n{it.field}, {it.url}\n- {it.old!r:.300}\n+ {it.new!r:.300}")))
