"""Import labels into a store, export them, or show what it holds."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from scrapy_srv.commands._console import print_table, warn
from scrapy_srv.commands._feeds import add_feed, read_feed
from scrapy_srv.commands._options import add_sources, read_sources
from scrapy_srv.commands._store import add_store, open_store
from scrapy_srv.errors import ExamplesError
from scrapy_srv.schema.files import RawExample
from scrapy_srv.store import Origin, Store
from scrapy_srv.store.transfer import export_examples, import_examples
from scrapy_srv.utils.urls import clean_url


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def add_action(name: str, function: object, summary: str) -> ArgumentParser:
        action = actions.add_parser(name, help=summary, description=summary)
        action.set_defaults(action=function)
        add_store(action)
        # Scrapy's own options are known only before the action, where nobody would put these two.
        action.add_argument("-s", "--set", action="append", default=SUPPRESS, help=SUPPRESS)
        action.add_argument("-L", "--loglevel", default=SUPPRESS, help=SUPPRESS)
        return action

    add_action("status", _status, "list the templates, and their pages in each state")
    add_sources(add_action("import", _import, "import files of examples"))
    feed = add_action("import-feed", _import_feed, "import a spider's items as labels")
    add_sources(feed)
    add_feed(feed, max_pages=50)
    export = add_action("export", _export, "write the labelled pages as a file of examples")
    export.add_argument("output", type=Path, metavar="FILE", help="a JSON Lines file")
    export.add_argument("--pages", type=Path, metavar="FOLDER", help="save the HTML apart, here")


def run(opts: Namespace, settings: Settings) -> None:
    opts.action(opts, settings)


def _status(opts: Namespace, settings: Settings) -> None:
    with open_store(opts, settings) as store:
        print_table(
            ["site", "template", "seen", "waiting", "labelled", "skipped"],
            [
                (t.site, t.url_shape, t.seen, t.queued, t.labelled, t.skipped)
                for t in store.pages.templates()
            ],
        )


def _import(opts: Namespace, settings: Settings) -> None:
    examples = read_sources(opts, settings)
    with open_store(opts, settings, create=True) as store:
        _add(store, examples)


def _import_feed(opts: Namespace, settings: Settings) -> None:
    examples = read_feed(opts, settings)
    with open_store(opts, settings, create=True) as store:
        # A person may have corrected just what the old spider gets wrong.
        labels = (label for label in store.labels.all() if label.origin == Origin.PERSON)
        checked = {store.pages.get(label.page).url for label in labels}
        _add(store, [example for example in examples if clean_url(example["url"]) not in checked])


def _add(store: Store, examples: list[RawExample]) -> None:
    imported = import_examples(store, examples)
    for refusal in imported.refused:
        warn(f"Left out {refusal}")
    print(
        f"{store.folder}: {imported.labelled} page(s) labelled, {imported.unchanged} unchanged, "
        f"{imported.queued} without labels queued."
    )
    if imported.queued and not imported.labelled:
        print("If these were a spider's items, use `scrapy srv store import-feed`.")


def _export(opts: Namespace, settings: Settings) -> None:
    with open_store(opts, settings) as store:
        if not store.labels.newest():
            raise ExamplesError(f"{store.folder} has no labels, so {opts.output} is left as it is.")
        if opts.output.suffix not in (".jsonl", ".jl"):
            raise UsageError(f"{opts.output}: the export is JSON Lines, so end its name in .jsonl.")
        written = export_examples(store, opts.output, opts.pages)
    print(f"Wrote {written} labelled page(s) to {opts.output}.")
