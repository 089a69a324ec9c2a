"""A spider's feed, as a subcommand reads it."""

from argparse import Namespace, _ActionsContainer

from scrapy.settings import Settings

from scrapy_srv.commands._console import warn
from scrapy_srv.commands._options import count, with_pages
from scrapy_srv.crawling.config import Config
from scrapy_srv.schema.files import RawExample
from scrapy_srv.schema.rows import read_rows
from scrapy_srv.store.feeds import FeedReader, spread

_FIELDS = {"url": "its page's URL", "html": "its page", "images": "its pictures"}


def add_feed(parser: _ActionsContainer, *, max_pages: int | None = None) -> None:
    for name, holds in _FIELDS.items():
        parser.add_argument(
            f"--{name}-field",
            default=getattr(FeedReader, f"{name}_field"),
            metavar="NAME",
            help=f"the item's field that holds {holds} (default: %(default)s)",
        )
    parser.add_argument(
        "--field",
        dest="fields",
        action="append",
        default=[],
        metavar="NAME",
        help="take only this field; may be repeated",
    )
    parser.add_argument(
        "--records", metavar="NAME", help="make a page's items this field's records"
    )
    parser.add_argument(
        "--max-pages",
        type=count,
        default=max_pages,
        metavar="N",
        help=f"to take, from all through the feed (default: {max_pages or 'all'})",
    )


def read_feed(opts: Namespace, settings: Settings) -> list[RawExample]:
    """Each item as the label of its page."""
    reader = FeedReader(
        opts.url_field,
        opts.html_field,
        opts.images_field,
        opts.fields,
        dict(opts.lists),
        opts.records,
    )
    rows = [
        row
        for source in opts.sources
        for row in read_rows(source, encoding=opts.encoding, key_column=opts.url_field)
    ]
    meta_field = Config.from_settings(settings).meta_field or "srv"
    for _, item in rows:
        item.pop(meta_field, None)
    examples = reader.examples(rows)
    for reason, times in reader.left_out.items():
        warn(f"Left out {times} {reason}.")
    if opts.max_pages and len(examples) > opts.max_pages:
        warn(f"Taking {opts.max_pages} of the feed's {len(examples)} pages; see --max-pages.")
        examples = spread(examples, opts.max_pages)
    return with_pages(examples, opts.archives, settings)
