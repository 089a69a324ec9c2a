"""Print the rules that a model has learned."""

from argparse import ArgumentParser, Namespace

from scrapy.settings import Settings

from scrapy_srv.commands._console import printable
from scrapy_srv.commands._options import add_model
from scrapy_srv.loading import load


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)


def run(opts: Namespace, settings: Settings) -> None:
    print(printable(load(opts.model).rules()))
