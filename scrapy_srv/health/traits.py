"""The facts about one page's values that are counted, to be compared between runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from scrapy_srv.fields.likeness.search import NO_LAYOUT
from scrapy_srv.fields.sites import SiteRules
from scrapy_srv.health.tally import CHOICE, PAGE, PART, SHAPE, Tally
from scrapy_srv.model.baseline import shape_of
from scrapy_srv.schema.spec import as_list

if TYPE_CHECKING:
    from scrapy_srv.model.model import Model
    from scrapy_srv.model.result import Evidence, Result
    from scrapy_srv.schema.spec import FieldSpec
    from scrapy_srv.values.forms import Scalar

Traits = dict[str, set[str]]
"""By column. A trait that starts with `value:` ends in the words that describe it in a message."""

_DIGIT, _LETTER = "value:have a digit", "value:have a letter"

WORTH_MENTIONING = 0.2
"""A rejected value of at least this confidence suggests that the page does have the field."""


def has_value(value: object) -> bool:
    """Zero and False are values."""
    return value not in (None, [], {})


def columns(spec: FieldSpec, value: Any) -> Iterator[tuple[str, FieldSpec, list[Scalar]]]:
    """A field's value as flat lists: one for the field, or one for each part of its records."""
    if spec.shape != "records":
        yield spec.name, spec, _scalars(value)
        return
    for name, part in spec.parts.items():
        values = [it for record in value or () for it in _scalars(record.get(name))]
        yield f"{spec.name}{PART}{name}", part, values


def _scalars(value: Any) -> list[Scalar]:
    """A table of names and values gives a line for each."""
    if isinstance(value, dict):
        return [f"{name}\t{text}" for name, text in value.items()]
    return as_list(value)


def is_guessed(evidence: Evidence | None) -> bool:
    """Whether a value was found by likeness, where no taught rule holds."""
    return evidence is not None and NO_LAYOUT in evidence.missed


def traits_of(result: Result, model: Model, title: str, previous: Mapping[str, Any]) -> Traits:
    """`previous` is the item of the site's page before this one."""
    traits: Traits = {}
    title = title.casefold()
    for name, evidence in result.evidence.items():
        for column, own, values in columns(model.fields[name], result.item[name]):
            found = traits[column] = {"seen"}
            if values:
                choices = [f"{CHOICE}{values[0]!r:.40}"]
                found.update(["found"], choices if own.is_choice else _value_traits(values, title))
                found.update(f"cue:{cue}" for cue in evidence.matched)
                if is_guessed(evidence):
                    found.add("guessed")
                if result.item[name] == previous.get(name):
                    found.add("value:repeat the previous page's")
            elif evidence.value != result.item[name] and evidence.confidence >= WORTH_MENTIONING:
                found.add("unsure")
    return traits


def _value_traits(values: list[Scalar], title: str) -> Iterator[str]:
    value = values[0]
    text = str(value)[:200]
    yield f"{SHAPE}{shape_of(value)!r}"
    if len(values) > 1:
        yield "value:have several entries"
    if not isinstance(value, str):
        yield from (f"value:are {size} or more" for size in (1, 10, 1000, 100_000) if value >= size)
        return
    yield from (f"value:are over {n} characters long" for n in (4, 8, 16, 32, 64) if len(text) > n)
    if len(text) <= 32:
        yield f"value:are {len(text)} characters long"
    if any(map(str.isdigit, text)):
        yield _DIGIT
    if any(map(str.isalpha, text)):
        yield _LETTER
    yield from (f"value:have {mark!r}" for mark in " ,./-:(@%" if mark in text)
    if text.casefold() in title:
        yield "value:are in the page's title"
        if title.startswith(text.casefold()):
            yield "value:start the page's title"


def training_tally(model: Model) -> Tally:
    """What the training pages looked like, unless the model is one for sites in general."""
    tally = Tally()
    if not any(isinstance(stage, SiteRules) for stage in model.stages):
        return tally
    for name, baseline in model.baseline.items():
        if not baseline.confidence:  # It was labelled, but never learned.
            continue
        found = 3 * baseline.found_rate
        tally[PAGE]["answered"] = 1
        for column, *_ in columns(model.fields[name], None):
            counts = {"trained": 1, "seen": 3, "found": found}
            tally.count(column, counts | {"confidence": found * baseline.confidence})
        if model.fields[name].shape != "records" and model.fields[name].form == "text":
            tally.count(name, _taught_looks(baseline.shapes, found))
    return tally


def _taught_looks(shapes: Mapping[str, float], found: float) -> dict[str, float]:
    """A few pages cannot show which shapes occur, but they can tell a code from a name."""
    counts = {f"taught {SHAPE}{shape!r}": found * part for shape, part in shapes.items()}
    if not any(" " in shape for shape in shapes):  # "long text" tells nothing of its characters.
        for trait, sign in (_DIGIT, "9"), (_LETTER, "a"):
            counts[trait] = found * sum(part for shape, part in shapes.items() if sign in shape)
    return counts
