"""Checking the labels of examples, and working out each field's shape from them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from math import isfinite
from typing import Any

from scrapy_srv.errors import ExamplesError
from scrapy_srv.fields.forms import Scalar
from scrapy_srv.fields.spec import Lesson, Shape, site_of
from scrapy_srv.page import collapse

STRANGE_SITES = 10
"""With fewer, pages of another kind are taught as any page that lacks the fields is."""


def lesson_of(example: Mapping[str, Any], number: int) -> Lesson:
    if not isinstance(example, Mapping):
        raise ExamplesError(f"example {number} is a {type(example).__name__}, not a dict")
    url, html = example.get("url") or "", example.get("html")
    name = url or f"example {number}"
    if not isinstance(url, str) or not isinstance(html, str):
        raise ExamplesError(f'{name}: "url" and "html" must be strings, and "html" is required')
    fields, positions = example.get("fields") or {}, example.get("positions") or {}
    if not isinstance(fields, Mapping) or not isinstance(positions, Mapping):
        raise ExamplesError(f'{name}: "fields" and "positions" must be dicts')
    labels = {
        str(field): _label(label, f"{name}: {field}")
        for field, label in fields.items()
        if not (isinstance(label, str) and not label.strip())
    }
    site = example.get("site")
    return Lesson(url, html, str(site) if site else site_of(url), labels, dict(positions))


def part_strangers(lessons: Sequence[Lesson]) -> tuple[list[Lesson], list[Lesson]]:
    """The lessons of the taught kind, and those of sites that have none of several fields."""
    own = {one.site for one in lessons if len(one.labels) < 2 or any(map(one.values, one.labels))}
    strangers = [one for one in lessons if one.site not in own]
    if len({one.site for one in strangers}) < STRANGE_SITES:
        return list(lessons), []
    return [one for one in lessons if one.site in own], strangers


def _label(label: Any, where: str) -> Any:
    if isinstance(label, Mapping):
        raise ExamplesError(f"{where}: a label cannot be a dict; use a list of dicts for records")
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
        return collapse(label) or None
    if isinstance(label, date):
        return label.isoformat()[:10]
    if isinstance(label, Decimal):
        label = float(label)
    if label is None or (type(label) in (int, float) and abs(label) < 1e300 and isfinite(label)):
        return label  # type: ignore[no-any-return]
    raise ExamplesError(
        f"{where}: {label!r:.60} is not text, a number or null; give what the page shows"
    )


def shapes_of(lessons: Sequence[Lesson]) -> dict[str, Shape]:
    """A field that is a list on any page is a list."""
    shapes: dict[str, Shape] = {}
    for name in dict.fromkeys(name for lesson in lessons for name in lesson.labels):
        are_records = {isinstance(v, dict) for lesson in lessons for v in lesson.values(name)}
        if len(are_records) > 1:
            raise ExamplesError(f"{name}: some labels are records and some are plain values")
        is_list = any(isinstance(lesson.labels.get(name), list) for lesson in lessons)
        shapes[name] = "records" if True in are_records else "many" if is_list else "one"
    return shapes


def leaves(lesson: Lesson) -> Iterable[tuple[str, str, Scalar]]:
    """Each labelled value with its field and, in a record, its part."""
    for name in lesson.labels:
        for value in lesson.values(name):
            parts = value.items() if isinstance(value, dict) else [("", value)]
            yield from ((name, part, leaf) for part, leaf in parts if leaf is not None)


def rewritten(
    lesson: Lesson,
    shapes: Mapping[str, Shape],
    values: Mapping[tuple[str, str, Scalar], Scalar | None],
) -> Lesson:
    """A lesson with each label in its field's shape, and each of `leaves` replaced as given."""
    labels: dict[str, Any] = {}
    for name in lesson.labels:
        own = [
            {part: values.get((name, part, leaf)) for part, leaf in value.items()}
            if isinstance(value, dict)
            else values.get((name, "", value))
            for value in lesson.values(name)
        ]
        kept = [value for value in own if value is not None]
        if kept or not own:
            labels[name] = kept if shapes[name] != "one" else next(iter(kept), None)
    return replace(lesson, labels=labels)
