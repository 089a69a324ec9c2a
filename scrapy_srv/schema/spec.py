"""What a field is, what it is taught with, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, TypeAlias
from urllib.parse import urlsplit

from scrapy_srv.page import Element, JsonValue, Page
from scrapy_srv.utils.structs import from_plain
from scrapy_srv.values.choices import Choice
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.rendered import RenderedForm

Shape: TypeAlias = Literal["one", "many", "records"]
Record: TypeAlias = dict[str, Scalar | None]
Value: TypeAlias = Scalar | list[Scalar] | list[Record] | None


@dataclass(frozen=True)
class FieldSpec:
    """A field's shape and form.

    `whole` says that its numbers were all taught as integers, and `hidden` that some were taught
    in text that the page hides. `scripted` says that most were in script data alone, and `json`
    that some were taught in a JSON response.
    """

    name: str
    shape: Shape = "one"
    form: Form = "text"
    parts: dict[str, "FieldSpec"] = field(default_factory=dict)
    whole: bool = False
    hidden: bool = False
    scripted: bool = False
    json: bool = False

    def __post_init__(self) -> None:
        if self.form not in FORMS:
            raise ValueError(f"the field {self.name!r} has the unknown form {self.form!r:.40}")

    @property
    def is_choice(self) -> bool:
        return isinstance(FORMS[self.form], Choice)

    @property
    def as_found(self) -> "FieldSpec":
        """The field as rules look for it: as plain text, if its form is rendered afterwards."""
        form = "text" if isinstance(FORMS[self.form], RenderedForm) else self.form
        return replace(self, form=form, parts={n: own.as_found for n, own in self.parts.items()})

    def written(self, value: Any) -> Any:
        """A value or a label as an item has it."""
        if isinstance(value, list):
            return [self.written(one) for one in value]
        if isinstance(value, dict) and self.shape == "records":
            return {name: part.written(value.get(name)) for name, part in self.parts.items()}
        return None if value is None else FORMS[self.form].write(value, whole=self.whole)

    def empty(self) -> Value:
        return None if self.shape == "one" else []


def read_specs(data: Mapping[str, Any]) -> dict[str, FieldSpec]:
    """Saved fields, by name. Raises ValueError."""
    return from_plain(_named(data), dict[str, FieldSpec])


def _named(data: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 has a field's name only as its key."""
    return {n: {**own, "name": n, "parts": _named(own.get("parts", {}))} for n, own in data.items()}


@dataclass(frozen=True)
class Example:
    """One checked example. It holds no tree, so that thousands fit in memory and in a worker.

    A name that is not in `labels` says nothing; None or [] says that the page lacks the field.
    `hidden` has the fields whose labels are only in text that the page hides.
    """

    url: str
    html: str
    site: str
    labels: dict[str, Any]
    positions: dict[str, Any] = field(default_factory=dict)
    time: datetime | None = None
    hidden: frozenset[str] = frozenset()

    def parse(self) -> Page:
        return Page.of(self.html, self.url, self.time)

    def values(self, name: str) -> list[Any]:
        """A field's label as a list, whatever its shape."""
        return as_list(self.labels.get(name))

    def positions_of(self, name: str) -> list[Any]:
        """The position of each of a field's values, or None where none is given."""
        count = len(self.values(name))
        return [*as_list(self.positions.get(name)), *[None] * count][:count]


@dataclass(frozen=True)
class Answer:
    """A field's best value on one page, however unsure, and the cues for and against it.

    `elements` has the shape of `value`: the element or the JSON value that each is in, or None.
    `notes` are sentences for `explain`, such as the runners-up or why there is no value.
    `scored` may give each value considered for a list its own confidence.
    `rivals` are other values that rules give, each with its element.
    `final` says that no other extractor need be asked, even if there is no value.
    """

    value: Value
    confidence: float
    matched: tuple[str, ...] = ()
    missed: tuple[str, ...] = ()
    elements: Element | JsonValue | list[Any] | None = None
    notes: tuple[str, ...] = ()
    scored: tuple[tuple[Scalar, float], ...] = ()
    final: bool = False
    rivals: tuple[tuple[Scalar, Element | JsonValue | None], ...] = ()


def as_list(value: Any) -> list[Any]:
    """The values of a label or an answer, whatever its shape."""
    return value if isinstance(value, list) else [] if value is None else [value]


def site_of(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.")
    except ValueError:
        return ""
