"""Print each page's item, as one line of JSON."""

import json
from argparse import ArgumentParser, Namespace

from scrapy.settings import Settings

from scrapy_srv.commands import _pages
from scrapy_srv.crawling.items import describe
from scrapy_srv.model.model import Model
from scrapy_srv.schema.files import RawExample
from scrapy_srv.utils.urls import clean_url


def add_arguments(parser: ArgumentParser) -> None:
    _pages.add_arguments(parser)
    parser.add_argument(
        "--meta",
        action="store_true",
        help='add confidences, image scores and the model\'s version, under "srv"',
    )


def run(opts: Namespace, settings: Settings) -> int:
    def line(model: Model, page: RawExample, min_confidence: float) -> str:
        result = model.extract(page["html"], page["url"], min_confidence=min_confidence)
        item = {"url": clean_url(page["url"]), **result.item}
        if model.image_filter:
            item |= {"image_urls": result.images, "lead_image": result.lead_image}
        if opts.meta:
            item["srv"] = describe(result, model.version)
        return json.dumps(item, ensure_ascii=False)

    return _pages.print_each(opts, settings, line)
