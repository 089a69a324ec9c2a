"""Finding a table of names and values on a new layout, by the names that the taught ones had."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Self

from msgspec import Struct

from scrapy_srv.page import Element, Page, collapse
from scrapy_srv.page.pairs import pairs_in
from scrapy_srv.schema.spec import Answer, Example, FieldSpec
from scrapy_srv.values.matching import value_key
from scrapy_srv.values.rendered import read_pairs

MAX_NAMES = 1000
MAX_TRIED = 30
MAX_LEVELS = 5
MAX_LENGTH = 5000
FILLED = 0.8
"""The share of an element's text that its names and values must make up."""


class KnownNames(Struct, tag="names", dict=True):
    """`names` has each field's taught names, the commonest first."""

    names: dict[str, list[str]]

    @property
    def specs(self) -> list[FieldSpec]:
        return [FieldSpec(name) for name in self.names]

    @classmethod
    def train(cls, fields: Iterable[str], examples: Sequence[Example]) -> Self:
        names = {}
        for field in fields:
            tables = (read_pairs(own) for example in examples for own in example.values(field))
            counts = Counter(value_key(name) for table in tables for name in table)
            names[field] = sorted(counts, key=lambda name: (-counts[name], name))[:MAX_NAMES]
        return cls(names)

    @cached_property
    def _known(self) -> dict[str, frozenset[str]]:
        return {field: frozenset(names) for field, names in self.names.items()}

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        return {name: _answer(page, self._known[name]) for name in names if name in self.names}

    def without(self, names: Collection[str]) -> Self:
        return type(self)({name: own for name, own in self.names.items() if name not in names})

    def describe(self, name: str) -> list[str]:
        if name not in self.names:
            return []
        return [f"{name} :-\n  no_taught_layout,\n  has_names({', '.join(self.names[name][:8])})."]


def _answer(page: Page, known: frozenset[str]) -> Answer:
    """The table with most known names. One name alone may be there by chance."""
    flow = page.flow
    texts = ((flow.node_text(node)[:100], holder) for node, holder in enumerate(flow.holders))
    named = (holder for text, holder in texts if value_key(text.partition(":")[0]) in known)
    around = (
        up for own in islice(named, MAX_TRIED) for up in islice(own.iterancestors(), MAX_LEVELS)
    )
    tables: list[tuple[list[str], int, Element]] = []
    for element in dict.fromkeys(around):
        start, end = flow.spans[element]
        pairs = pairs_in(element, flow) if end - start <= MAX_LENGTH else {}
        if sum(len(name) + len(own) + 3 for name, own in pairs.items()) >= FILLED * (end - start):
            tables.append(
                ([name for name in pairs if value_key(name) in known], len(pairs), element)
            )
    if not tables:
        return Answer(None, 0.0, notes=("no table has a taught name",))
    matched, _, element = max(tables, key=lambda table: (len(table[0]), table[1]))
    return Answer(
        collapse(flow.text[slice(*flow.spans[element])]),
        max(len(matched) - 0.5, 0) / (len(matched) + 0.5),
        tuple(f"has_name({name})" for name in matched[:5]),
        elements=element,
    )
