"""The history of runs that `check` and `repair` work on."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta

from scrapy.settings import Settings

from scrapy_srv.commands._console import warn
from scrapy_srv.commands._store import add_store, open_store
from scrapy_srv.crawling.config import Config
from scrapy_srv.errors import StoreError
from scrapy_srv.health.history import History
from scrapy_srv.health.relay import Relay
from scrapy_srv.health.status import Status, status_of


def add_history(parser: ArgumentParser) -> None:
    parser.add_argument(
        "spiders", nargs="*", metavar="SPIDER", help="default: every spider that has run"
    )
    add_store(parser)
    parser.add_argument(
        "--max-age",
        type=hours,
        default=hours("26"),
        metavar="HOURS",
        help="how long ago the last run may have ended (default: 26)",
    )


def hours(text: str) -> timedelta:
    return timedelta(hours=min(float(text), 1e6))


@contextmanager
def open_history(opts: Namespace, settings: Settings) -> Iterator[History]:
    """The history, up to date with what any workers have sent. They get its references back."""
    url = Config.from_settings(settings).redis_url
    with open_store(opts, settings, create=bool(url)) as store:
        history = History(store)
        if not url:
            history.settle()
            yield history
            return
        with closing(Relay(url, settings["BOT_NAME"])) as relay:
            if damaged := relay.deliver(history):
                warn(f"{damaged} damaged message(s) were moved to the Redis list {relay.rejects}.")
            history.settle()
            yield history
            relay.publish(history)


def statuses(history: History, opts: Namespace) -> list[Status]:
    if not (spiders := opts.spiders or history.spiders()):
        raise StoreError(
            f"No run is recorded in {history.store.folder}. A crawl records there when "
            "SRV_STORE or SRV_MODEL names it."
        )
    return [status_of(history, spider, opts.max_age) for spider in spiders]
