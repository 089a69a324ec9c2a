"""The store that a subcommand works on."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrapy.settings import Settings

import scrapy_srv
from scrapy_srv.config import store_folder
from scrapy_srv.store import DEFAULT_FOLDER, Store
from scrapy_srv.store.fields import checked_form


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
    parser.add_argument(
        "--form",
        dest="forms",
        action="append",
        default=[],
        metavar="FIELD=FORM",
        help="read a field, or FIELD.PART, as text, number, date or url from now on",
    )


def remember_recipe(opts: Namespace, store: Store) -> None:
    for pair in opts.forms:
        name, _, form = pair.rpartition("=")
        store.fields.set_form(name, checked_form(form))
    if opts.base:
        scrapy_srv.load(opts.base)
    if opts.base is not None:
        path = Path(opts.base)
        store.db.set_setting("base", str(path.resolve()) if path.is_file() else opts.base)
