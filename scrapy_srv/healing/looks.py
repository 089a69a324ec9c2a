"""How a field's texts look, as a check on an answer that nothing else confirms."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from scrapy_srv.healing.values import leaves
from scrapy_srv.values.shapes import value_shape

MOST_SURPRISES = 0.05


def usual_looks(values: Iterable[Any]) -> list[str]:
    """The looks seen, in each respect where few were seen only once, and so few are yet to come."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for value in values:
        for respect, look in _looks(value):
            seen[respect][look] += 1
    return sorted(
        f"{respect} {look}"
        for respect, counts in seen.items()
        if [*counts.values()].count(1) < MOST_SURPRISES * counts.total()
        for look in counts
    )


def looks_usual(value: Any, usual: Collection[str]) -> bool:
    respects = {look.partition(" ")[0] for look in usual}
    return all(f"{it} {look}" in usual for it, look in _looks(value) if it in respects)


def _looks(value: Any) -> Iterable[tuple[str, str]]:
    for text in leaves(value)[:1]:
        if isinstance(text, str):
            yield "shape", value_shape(text)
            yield "case", "lower" if text.islower() else "other"
