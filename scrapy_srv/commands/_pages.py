"""Running a model on the pages that a command names."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from scrapy.settings import Settings
from w3lib.encoding import html_to_unicode

from scrapy_srv.commands import _options
from scrapy_srv.commands._console import printable, warn
from scrapy_srv.commands._download import download
from scrapy_srv.errors import ExamplesError, PageError
from scrapy_srv.loading import load
from scrapy_srv.model.model import Model
from scrapy_srv.schema.files import RawExample, read_examples, read_page
from scrapy_srv.utils.urls import is_web_url

_EXAMPLES_SUFFIXES = {".jsonl", ".jl", ".json", ".csv", ".tsv"}


def add_arguments(parser: ArgumentParser) -> None:
    _options.add_model(parser)
    parser.add_argument(
        "pages",
        nargs="+",
        metavar="PAGE",
        help="a URL, a saved page, a file of examples, or - for a page on standard input",
    )
    parser.add_argument("--url", help="where a saved page came from, to resolve its links")
    parser.add_argument(
        "--images",
        action="store_true",
        help="use the built-in image filter if the model has none of its own",
    )
    _options.add_min_confidence(parser)
    _options.add_encoding(parser)


def print_each(
    opts: Namespace, settings: Settings, describe: Callable[[Model, RawExample, float], str]
) -> int:
    """Print what `describe` says of each page, and return 1 if any page failed."""
    model = load(opts.model)
    if opts.images and not model.image_filter:
        model = model.with_images("builtin")
    min_confidence = _options.read_min_confidence(opts, settings)
    status = 0
    for page in _pages(opts, settings):
        try:
            if "failure" in page:
                raise PageError(page["failure"])
            print(printable(describe(model, page, min_confidence)))
        except PageError as error:
            warn(f"{page['url']}: {error}")
            status = 1
    return status


def _pages(opts: Namespace, settings: Settings) -> Iterator[RawExample]:
    """Saved pages are read one at a time, so that any number of them fits in memory."""
    wanted = [page for name in opts.pages for page in _named(name, opts.encoding)]
    urls = [page["url"] for page in wanted if page.keys() == {"url"}]
    downloads = download(urls, settings)
    for page in wanted:
        if "path" in page:
            yield _saved(page["path"], opts.url)
        elif "html" in page:
            yield page
        elif page["url"] in downloads.pages:
            url, html = downloads.pages[page["url"]]
            yield {"url": url, "html": html}
        else:
            yield page | {"failure": downloads.failures[page["url"]]}


def _named(name: str, encoding: str) -> list[RawExample]:
    if is_web_url(name):
        return [{"url": name}]
    if not _EXAMPLES_SUFFIXES.intersection(Path(name.lower()).suffixes[-2:]):
        return [{"path": name}]
    examples = read_examples(name, encoding=encoding)
    return [{key: it[key] for key in ("url", "html") if key in it} for it in examples]


def _saved(name: str, url: str | None) -> RawExample:
    if name == "-":
        return {"url": url or "", "html": html_to_unicode(None, sys.stdin.buffer.read())[1]}
    try:
        return {"url": url or Path(name).absolute().as_uri(), "html": read_page(Path(name))}
    except ExamplesError as error:
        return {"url": name, "failure": str(error)}
