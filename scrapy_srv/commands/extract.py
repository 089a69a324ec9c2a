"""Print each page's item, as one line of JSON."""

import json
from argparse import ArgumentParser, Namespace
from functools import partial

from scrapy.settings import Settings

from scrapy_srv.commands import _pages
from scrapy_srv.crawling.items import describe, holds_item
from scrapy_srv.model.model import Model
from scrapy_srv.page import Page
from scrapy_srv.utils.urls import clean_url


def add_arguments(parser: ArgumentParser) -> None:
    _pages.add_arguments(parser)
    parser.add_argument(
        "--meta",
        action="store_true",
        help='add confidences, image scores and the model\'s version, under "srv"',
    )
    parser.add_argument(
        "--skip-empty", action="store_true", help="print nothing for a page that gives no value"
    )


def run(opts: Namespace, settings: Settings) -> int:
    return _pages.print_each(opts, settings, partial(_line, opts))


def _line(opts: Namespace, model: Model, min_confidence: float, page: Page) -> str | None:
    result = model.extract(page, min_confidence=min_confidence)
    if opts.skip_empty and not holds_item(result, model):
        return None
    item = {"url": clean_url(page.url), **result.item}
    if model.image_filter:
        item |= {"image_urls": result.images, "lead_image": result.lead_image}
    if opts.meta:
        item["srv"] = describe(result, model.version)
    return json.dumps(item, ensure_ascii=False)
