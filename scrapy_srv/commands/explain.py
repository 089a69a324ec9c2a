"""Say why each field has its value or none, and why each picture is kept or dropped."""

from argparse import ArgumentParser, Namespace

from scrapy.settings import Settings

from scrapy_srv.commands import _pages
from scrapy_srv.model.model import Model
from scrapy_srv.page import Page
from scrapy_srv.utils.urls import clean_url


def add_arguments(parser: ArgumentParser) -> None:
    _pages.add_arguments(parser)


def run(opts: Namespace, settings: Settings) -> int:
    return _pages.print_each(opts, settings, _explain)


def _explain(model: Model, min_confidence: float, page: Page) -> str:
    return clean_url(f"{page.url}\n{model.explain(page, min_confidence=min_confidence)}\n")
