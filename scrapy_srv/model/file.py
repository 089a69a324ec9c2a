"""The model file: one JSON document, with nothing in it that runs."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from scrapy_srv.errors import ModelError
from scrapy_srv.model.baseline import Baseline
from scrapy_srv.schema.spec import FieldSpec, Stage

if TYPE_CHECKING:
    from scrapy_srv.images import ImageFilter

FORMAT = "scrapy-srv model"
FORMAT_VERSION = 1

_LINE_WIDTH = 100
_MAX_NUMBER = 1e15


class Contents(NamedTuple):
    fields: dict[str, FieldSpec]
    stages: tuple[Stage, ...]
    images: "ImageFilter | Literal['builtin'] | None"
    baseline: dict[str, Baseline]


def _stage_types() -> dict[str, Any]:
    from scrapy_srv.fields.ranking import Ranker
    from scrapy_srv.fields.sites import SiteRules
    from scrapy_srv.fields.srv import PlainExtractor

    return {"sites": SiteRules, "ranker": Ranker, "srv": PlainExtractor}


def write(contents: Contents) -> str:
    names = {kind: name for name, kind in _stage_types().items()}
    images = contents.images
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "fields": {name: spec.to_data() for name, spec in contents.fields.items()},
        "baseline": {name: asdict(own) for name, own in contents.baseline.items()},
        "stages": [{"kind": names[type(s)], "data": s.to_data()} for s in contents.stages],
        "images": images if images is None or images == "builtin" else images.to_data(),
    }
    return _laid_out(document, "") + "\n"


def _laid_out(value: Any, indent: str) -> str:
    """JSON that diffs well: an entry a line, but for short things and rows of numbers."""
    dump: Callable[[Any], str] = json.JSONEncoder(ensure_ascii=False).encode
    is_nested = isinstance(value, list | tuple) and any(
        isinstance(v, dict | list | tuple) for v in value[:1]
    )
    if not (isinstance(value, dict) or is_nested):
        return dump(value)
    inner = indent + " "
    if isinstance(value, dict):
        ends, entries = "{}", [f"{dump(str(k))}: {_laid_out(v, inner)}" for k, v in value.items()]
    else:
        ends, entries = "[]", [_laid_out(entry, inner) for entry in value]
    if sum(map(len, entries)) < _LINE_WIDTH:
        return ends[0] + ", ".join(entries) + ends[1]
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(entries) + f"\n{indent}{ends[1]}"


def read(text: str, source: str) -> Contents:
    try:
        document = json.loads(text, parse_float=_moderate, parse_constant=_moderate)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{source} is not a model, or is damaged or cut short: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelError(f"{source} is not a model; train one with `scrapy srv train`")
    if (version := document.get("format_version")) != FORMAT_VERSION:
        raise ModelError(
            f"{source} has format version {version!r:.20}, and this scrapy-srv reads version "
            f"{FORMAT_VERSION}; upgrade scrapy-srv"
        )
    try:
        return _contents(document)
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        raise ModelError(
            f"{source} is damaged ({error!r:.200}); restore it or train it again"
        ) from error


def _moderate(text: str) -> float:
    """No weight is NaN, or large enough to overflow in use."""
    number = float(text)
    if not -_MAX_NUMBER < number < _MAX_NUMBER:
        raise ValueError(f"it holds the number {text:.30}")
    return number


def _contents(document: dict[str, Any]) -> Contents:
    fields = {name: FieldSpec.from_data(name, spec) for name, spec in document["fields"].items()}
    stages = tuple(
        _stage_types()[s["kind"]].from_data(s["data"], fields) for s in document["stages"]
    )
    images = document["images"]
    if images is not None and images != "builtin":
        from scrapy_srv.images import ImageFilter

        images = ImageFilter.from_data(images)
    baseline = {name: Baseline.from_data(own) for name, own in document["baseline"].items()}
    return Contents(fields, stages, images, baseline)
