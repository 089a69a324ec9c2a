"""The store that a subcommand works on."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrapy.settings import Settings

from scrapy_srv.commands._options import add_forms
from scrapy_srv.crawling.config import store_folder
from scrapy_srv.loading import load
from scrapy_srv.schema.rows import column_named
from scrapy_srv.store import DEFAULT_FOLDER, Store


def add_store(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--store",
        metavar="FOLDER",
        help=f"default: SRV_STORE, or the store that SRV_MODEL names, or {DEFAULT_FOLDER}",
    )


def open_store(opts: Namespace, settings: Settings, *, create: bool = False) -> Store:
    return Store(opts.store or store_folder(settings) or DEFAULT_FOLDER, create=create)


def add_recipe(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--base",
        metavar="MODEL",
        help='a model for the labels to improve on, which the store remembers ("" forgets it)',
    )
    add_forms(parser)


def remember_recipe(opts: Namespace, store: Store) -> None:
    for name, form in opts.forms:
        store.fields.set_form(column_named(name, store.fields.all()), form)
    if opts.base:
        load(opts.base)
    if opts.base is not None:
        path = Path(opts.base)
        store.db.set_setting("base", str(path.resolve()) if path.is_file() else opts.base)
