"""Arguments that several subcommands take."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Collection
from typing import Any

from scrapy.settings import Settings

from scrapy_srv.archives import Archive
from scrapy_srv.commands._console import warn
from scrapy_srv.commands._download import Downloads, download
from scrapy_srv.crawling.config import Config
from scrapy_srv.errors import ExamplesError
from scrapy_srv.fields.srv import FEATURE_SETS
from scrapy_srv.loading import load
from scrapy_srv.schema.files import RawExample, read_examples
from scrapy_srv.schema.rows import column_named
from scrapy_srv.store import Store
from scrapy_srv.utils.urls import page_key
from scrapy_srv.values.forms import FORMS


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a model file, builtin:NAME, pkg:PACKAGE/PATH or store:FOLDER",
    )


def add_min_confidence(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--min-confidence",
        type=probability,
        metavar="P",
        help="leave less sure fields empty (default: SRV_MIN_CONFIDENCE, 0.5)",
    )


def read_min_confidence(opts: Namespace, settings: Settings) -> float:
    given: float | None = opts.min_confidence
    return Config.from_settings(settings).min_confidence if given is None else given


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", default="utf-8", help="of JSON Lines and CSV files (default: utf-8)"
    )


def add_sources(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a JSON Lines or CSV file, or store:FOLDER"
    )
    parser.add_argument(
        "--pages",
        dest="archives",
        action="append",
        default=[],
        metavar="ARCHIVE",
        help="a WARC file or an HTTP cache to take pages from, in place of downloading them",
    )
    parser.add_argument(
        "--list",
        dest="lists",
        action="append",
        default=[],
        type=_list_column,
        metavar="COLUMN[=SEPARATOR]",
        help="a CSV column whose cells are JSON arrays or separated values (default: a comma)",
    )
    add_encoding(parser)


def read_sources(opts: Namespace, settings: Settings) -> list[RawExample]:
    examples = [example for source in opts.sources for example in _read_source(source, opts)]
    fields = _field_names(examples)
    if unknown := {column_named(name, fields) for name, _ in opts.lists} - fields:
        raise ExamplesError(f"--list {min(unknown)}: no such column has a value.")
    return with_pages(examples, opts.archives, settings)


def _read_source(source: str, opts: Namespace) -> list[RawExample]:
    if not source.startswith("store:"):
        return read_examples(source, encoding=opts.encoding, lists=dict(opts.lists))
    with Store(source.removeprefix("store:")) as store:
        if not (examples := list(store.labels.examples())):
            raise ExamplesError(f"The store in {store.folder} has no labels.")
        return examples


def _field_names(examples: list[RawExample]) -> set[str]:
    return {name for example in examples for name in example.get("fields") or ()}


def with_pages(
    examples: list[RawExample], archives: list[str], settings: Settings
) -> list[RawExample]:
    """Find or download the pages that examples lack. One that fails is reported and left out."""
    urls = dict.fromkeys(it["url"] for it in examples if "html" not in it)
    found = _find(urls, archives) if archives else download(urls, settings)
    failed = "found" if archives else "downloaded"
    for url, reason in found.failures.items():
        warn(f"{url}: left out, because it could not be {failed}: {reason}")
    for example in examples:
        if "html" not in example and example["url"] in found.pages:
            if time := found.times[example["url"]]:
                example["time"] = time.isoformat()
            example["url"], example["html"] = found.pages[example["url"]]
    if not (examples := [example for example in examples if "html" in example]):
        raise ExamplesError(f"None of the pages could be {failed}.")
    return examples


def _find(urls: Collection[str], archives: list[str]) -> Downloads:
    """Of several copies of a page, the last counts."""
    wanted = {page_key(url) for url in urls}
    pages = (page for archive in archives for page in Archive(archive, json=True))
    saved = {key: page for page in pages if (key := page_key(page.url)) in wanted}
    found = Downloads()
    for url in urls:
        if page := saved.get(page_key(url)):
            found.pages[url], found.times[url] = (page.url, page.text), page.time
        else:
            found.failures[url] = "--pages lacks it"
    return found


def add_forms(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--form",
        dest="forms",
        action="append",
        default=[],
        type=_form,
        metavar="FIELD=FORM",
        help=f"read a field, or a record's FIELD.PART, as one of: {', '.join(FORMS)}",
    )


def add_training(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("training")
    group.add_argument("--base", metavar="MODEL", help="a model for the labels to improve on")
    add_forms(group)
    group.add_argument("--plain", action="store_true", help="use SRV alone, as published")
    group.add_argument(
        "--feature-set",
        choices=FEATURE_SETS,
        default="modern",
        help="the token features that rules may test (default: modern)",
    )
    group.add_argument(
        "--no-layouts",
        dest="layouts",
        action="store_false",
        help="learn nothing that is particular to one site's layout",
    )
    group = parser.add_argument_group("training an image filter")
    group.add_argument(
        "--image-classifier",
        metavar="NAME",
        help="default, svm, logistic, perceptron or naive-bayes",
    )
    group.add_argument(
        "--image-class-weight", type=float, metavar="W", help="above 1, favours recall"
    )
    group.add_argument(
        "--image-threshold", type=probability, metavar="P", help="the least score that is kept"
    )
    group.add_argument(
        "--image-without", action="append", metavar="GROUP", help="a group of features to leave out"
    )


def training_options(opts: Namespace, examples: list[RawExample]) -> dict[str, Any]:
    """The keyword arguments of `scrapy_srv.train`."""
    fields = _field_names(examples)
    base, forms = opts.base, dict[str, Any]()
    for source in (it for it in opts.sources if it.startswith("store:")):
        with Store(source.removeprefix("store:")) as store:
            base, forms = base or store.db.setting("base"), forms | store.fields.forms(examples)
    return {
        "base": load(base) if base else None,
        "forms": forms | {column_named(name, fields): form for name, form in opts.forms},
        "plain": opts.plain,
        "feature_set": opts.feature_set,
        "layouts": opts.layouts,
        "image_options": {
            name.removeprefix("image_"): value
            for name, value in vars(opts).items()
            if name.startswith("image_") and value is not None
        },
    }


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def probability(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def _list_column(text: str) -> tuple[str, str]:
    column, _, separator = text.partition("=")
    return column, separator or ","


def _form(text: str) -> tuple[str, str]:
    field, _, form = text.rpartition("=")
    if not field or form not in FORMS:
        raise ArgumentTypeError(f"{text!r} is not FIELD=FORM, with one of: {', '.join(FORMS)}")
    return field, form
