"""Arguments that several subcommands take."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from typing import Any

from scrapy.settings import Settings

from scrapy_srv.commands._console import warn
from scrapy_srv.commands._download import download
from scrapy_srv.crawling.config import Config
from scrapy_srv.errors import ExamplesError
from scrapy_srv.fields.srv import FEATURE_SETS
from scrapy_srv.loading import load
from scrapy_srv.schema.files import RawExample, read_examples
from scrapy_srv.schema.rows import column_named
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
        type=_probability,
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
        "sources", nargs="+", metavar="SOURCE", help="a JSON Lines or CSV file of examples"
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
    examples = [
        example
        for source in opts.sources
        for example in read_examples(source, encoding=opts.encoding, lists=dict(opts.lists))
    ]
    fields = _field_names(examples)
    if unknown := {column_named(name, fields) for name, _ in opts.lists} - fields:
        raise ExamplesError(f"--list {min(unknown)}: no such column has a value.")
    return with_pages(examples, settings)


def _field_names(examples: list[RawExample]) -> set[str]:
    return {name for example in examples for name in example.get("fields") or ()}


def with_pages(examples: list[RawExample], settings: Settings) -> list[RawExample]:
    """Download the pages that examples lack. One that fails is reported and left out."""
    downloads = download({it["url"]: None for it in examples if "html" not in it}, settings)
    for url, reason in downloads.failures.items():
        warn(f"{url}: left out, because it could not be downloaded: {reason}")
    for example in examples:
        if "html" not in example and example["url"] in downloads.pages:
            example["url"], example["html"] = downloads.pages[example["url"]]
    if not (examples := [example for example in examples if "html" in example]):
        raise ExamplesError("None of the pages could be downloaded.")
    return examples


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
        "--image-threshold", type=_probability, metavar="P", help="the least score that is kept"
    )
    group.add_argument(
        "--image-without", action="append", metavar="GROUP", help="a group of features to leave out"
    )


def training_options(opts: Namespace, examples: list[RawExample]) -> dict[str, Any]:
    """The keyword arguments of `scrapy_srv.train`."""
    fields = _field_names(examples)
    return {
        "base": load(opts.base) if opts.base else None,
        "forms": {column_named(name, fields): form for name, form in opts.forms},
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


def _probability(text: str) -> float:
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
