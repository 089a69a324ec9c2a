"""What every form of value can do, and what it is given to do it with."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from msgspec import Struct

from scrapy_srv.page import Flow, Page
from scrapy_srv.values.matching import value_key

Scalar: TypeAlias = str | bool | int | float
Offsets: TypeAlias = tuple[int, int]
Readings: TypeAlias = dict[Scalar, list[str]]
"""Each value that a mention may spell, with the ways of reading that give it."""

USUAL = "usual"
"""The way of reading that needs no label to choose it."""
MAX_MENTIONS = 20_000

_CONVENTION = re.compile(r"[.,]?|[A-Z]{3}")


class Excerpt(NamedTuple):
    """A text from a page. It is `declared` if it is meant for machines, as JSON-LD is.

    With a `flow`, it is all of that flow's text, so the markup under it can be asked for.
    Digits past `limit` then belong to something else, unless the markup says that they are cents.
    """

    text: str
    page: Page
    declared: bool = False
    flow: Flow | None = None
    limit: int | None = None

    @classmethod
    def visible(cls, page: Page) -> "Excerpt":
        return cls(page.flow.text, page, flow=page.flow)


class Notation(Struct, frozen=True, omit_defaults=True):
    """How a site writes a field's values, as far as its labels showed.

    `convention` is a decimal mark, an order of day and month, or the currency that a shared sign
    means. A `literal` number is its digits alone, as the 18 of `18k gold` is. `former` says that
    the price from before a sale is wanted. `unit` is what stood beside the taught numbers, `words`
    are the words around them, and `several` says that they had others of their unit for company.
    `choices` say what each phrase means, or each class of some `names`. Data may give a price in
    `cents`.
    """

    convention: str = ""
    literal: bool = False
    former: bool = False
    unit: Literal["", "none", "money", "percent"] = ""
    words: tuple[str, ...] | None = None
    several: bool = False
    choices: tuple[tuple[str, Scalar | None], ...] = ()
    names: bool = False
    cents: bool = False

    def __post_init__(self) -> None:
        if not _CONVENTION.fullmatch(self.convention):
            raise ValueError(f"{self.convention!r:.40} is no way to write a value")

    def describe(self) -> list[str]:
        ways = [self.convention, "in digits alone" * self.literal, "before a sale" * self.former]
        ways.append("in cents" * self.cents)
        ways.append(f"as {self.unit}" * (self.unit in ("money", "percent")))
        meanings = [f"means({text!r}, {own!r})" for text, own in self.choices if own is not None]
        return [f"written({way})" for way in ways if way] + meanings


UNTAUGHT = Notation()


class ValueForm:
    """One form of value. To add one, subclass this and list it in `forms.FORMS`.

    A `typed` form is mentioned inside texts, and its mentions end by themselves.
    """

    name: ClassVar[str]
    noun: ClassVar[str]
    typed: ClassVar[bool] = False
    conventions: ClassVar[tuple[str, ...]] = ()

    def fits(self, label: object) -> bool:
        """Whether a label is written as this form writes its values."""
        return False

    def read(self, excerpt: Excerpt, notation: Notation = UNTAUGHT) -> Scalar | None:
        """The value that a text spells, or None if it is no plausible value."""
        spans = islice(self.spans(excerpt.text, excerpt.page), MAX_MENTIONS)
        values = (self.read_mention(excerpt, span, notation.convention) for span in spans)
        return next((value for value in values if value is not None), None)

    def notations(self, excerpts: Sequence[Excerpt], labels: Sequence[Scalar]) -> list[Notation]:
        """The notations under which these texts may give their labels, the plainest first."""
        return [UNTAUGHT, *(Notation(convention) for convention in self.conventions)]

    def spans(self, text: str, page: Page | None = None) -> Iterator[Offsets]:
        """The offsets of each mention."""
        return iter(())

    def read_mention(self, excerpt: Excerpt, span: Offsets, convention: str = "") -> Scalar | None:
        raise NotImplementedError

    def readings(self, excerpt: Excerpt, span: Offsets) -> Readings:
        found: Readings = {}
        for way in ("", *self.doubts(excerpt, span)):
            if (value := self.read_mention(excerpt, span, way)) is not None:
                found.setdefault(value, []).append(way or USUAL)
        return found

    def doubts(self, excerpt: Excerpt, span: Offsets) -> Sequence[str]:
        """The conventions under which a mention may mean something else."""
        return ()

    def extent(self, excerpt: Excerpt, span: Offsets) -> Offsets:
        """A mention with whatever the markup adds to it."""
        return span

    def find(self, excerpt: Excerpt) -> dict[str, list[Offsets]]:
        """Where each value is mentioned, in any reading, by its `value_key`."""
        found = defaultdict(list)
        for span in islice(self.spans(excerpt.text, excerpt.page), MAX_MENTIONS):
            for value in self.readings(excerpt, span):
                found[value_key(value)].append(self.extent(excerpt, span))
        return found

    def write(self, value: Scalar, *, whole: bool = False) -> Scalar | dict[str, str]:
        """A value as an item has it. `whole` says that the labels were all integers."""
        return value
