"""Checking the labels of examples, and working out each field's shape from them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from math import isfinite
from typing import Any

from scrapy_srv.errors import ExamplesError
from scrapy_srv.page import collapse
from scrapy_srv.schema.spec import Example, Shape, site_of
from scrapy_srv.values.forms import Scalar
from scrapy_srv.values.rendered import pairs_text

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")

NEGATIVE_SITES = 10
"""With fewer, pages of another kind are taught as any page that lacks the fields is."""


def checked_example(raw: Mapping[str, Any], number: int) -> Example:
    if not isinstance(raw, Mapping):
        raise ExamplesError(f"example {number} is a {type(raw).__name__}, not a dict")
    url, html = raw.get("url") or "", raw.get("html")
    name = url or f"example {number}"
    if html is None and raw.get("json") is not None:
        html = json_text(raw["json"], name)
    if not isinstance(url, str) or not isinstance(html, str):
        raise ExamplesError(f'{name}: "url" and "html" must be strings, and "html" is required')
    fields, positions = raw.get("fields") or {}, raw.get("positions") or {}
    if not isinstance(fields, Mapping) or not isinstance(positions, Mapping):
        raise ExamplesError(f'{name}: "fields" and "positions" must be dicts')
    labels = {
        str(field): _label(label, f"{name}: {field}")
        for field, label in fields.items()
        if not (isinstance(label, str) and not label.strip())
    }
    site = raw.get("site")
    site = str(site) if site else site_of(url)
    return Example(url, html, site, labels, dict(positions), _time(raw.get("time"), name))


def json_text(body: Any, where: str) -> str:
    """The parsed body of a JSON response, as the text that a page is read from."""
    try:
        if isinstance(body, dict | list):
            return json.dumps(body, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise ExamplesError(f'{where}: "json" is not JSON: {error}') from error
    raise ExamplesError(f'{where}: "json" must be an object or an array, not {body!r:.40}')


def _time(time: Any, where: str) -> datetime | None:
    try:
        return datetime.fromisoformat(str(time)) if time else None
    except ValueError as error:
        raise ExamplesError(f'{where}: "time" must be in ISO 8601, not {time!r:.40}') from error


def split_negatives(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """The examples of the taught kind, and those of sites that have none of several fields."""
    own = {one.site for one in examples if len(one.labels) < 2 or any(map(one.values, one.labels))}
    negatives = [one for one in examples if one.site not in own]
    if len({one.site for one in negatives}) < NEGATIVE_SITES:
        return list(examples), []
    return [one for one in examples if one.site in own], negatives


def _label(label: Any, where: str) -> Any:
    if isinstance(label, Mapping):
        pairs = {collapse(str(name)): _scalar(own, where) for name, own in label.items()}
        return pairs_text({n: collapse(str(own)) for n, own in pairs.items() if own is not None})
    if not isinstance(label, list | tuple):
        return _scalar(label, where)
    values = [
        {str(part): _scalar(v, f"{where}.{part}") for part, v in value.items()}
        if isinstance(value, Mapping)
        else _scalar(value, where)
        for value in label
    ]
    return [value for value in values if value is not None]


def _scalar(label: Any, where: str) -> Scalar | None:
    if isinstance(label, str):
        paragraphs = map(collapse, _BLANK_LINE.split(label))
        return "\n\n".join(filter(None, paragraphs)) or None
    if isinstance(label, bool):
        return label
    if isinstance(label, datetime) and label.time() != datetime.min.time():
        return label.isoformat(timespec="seconds")
    if isinstance(label, date):
        return label.isoformat()[:10]
    if isinstance(label, Decimal):
        label = float(label)
    if label is None or (type(label) in (int, float) and abs(label) < 1e300 and isfinite(label)):
        return label  # type: ignore[no-any-return]
    raise ExamplesError(
        f"{where}: {label!r:.60} is not text, a number, true, false or null; "
        "give what the page shows"
    )


def shapes_of(examples: Sequence[Example]) -> dict[str, Shape]:
    """A field that is a list on any page is a list."""
    shapes: dict[str, Shape] = {}
    for name in dict.fromkeys(name for example in examples for name in example.labels):
        are_records = {isinstance(v, dict) for example in examples for v in example.values(name)}
        if len(are_records) > 1:
            raise ExamplesError(f"{name}: some labels are records and some are plain values")
        is_list = any(isinstance(example.labels.get(name), list) for example in examples)
        shapes[name] = "records" if True in are_records else "many" if is_list else "one"
    return shapes


def leaves(example: Example) -> Iterable[tuple[str, str, Scalar]]:
    """Each labelled value with its field and, in a record, its part."""
    for name in example.labels:
        for value in example.values(name):
            parts = value.items() if isinstance(value, dict) else [("", value)]
            yield from ((name, part, leaf) for part, leaf in parts if leaf is not None)


def rewritten(
    example: Example,
    shapes: Mapping[str, Shape],
    values: Mapping[tuple[str, str, Scalar], Scalar | None],
) -> Example:
    """A example with each label in its field's shape, and each of `leaves` replaced as given."""
    labels: dict[str, Any] = {}
    for name in example.labels:
        own = [
            {part: values.get((name, part, leaf)) for part, leaf in value.items()}
            if isinstance(value, dict)
            else values.get((name, "", value))
            for value in example.values(name)
        ]
        kept = [value for value in own if value is not None]
        if kept or not own:
            labels[name] = kept if shapes[name] != "one" else next(iter(kept), None)
    return replace(example, labels=labels)
