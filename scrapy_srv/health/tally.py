"""Counts of traits. They add up, so the parts of a run can be counted apart and merged."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self

PAGE = ""
"""The column that counts pages as a whole. Every other is a field, or a record's part."""
PART = "\t"
"""Comes between the names of a field and of its part, either of which may hold a dot."""
SHAPE = "value:look like "
"""Starts the trait that names a value's shape."""
CHOICE = "choice:"
"""Starts the trait that names the value of a choice, or of a yes or no."""
MOST_TRAITS = 300

Counts = Mapping[str, float]


class Tally(dict[str, Counter[str]]):
    """For each column, the number of pages that had each trait. It is its own JSON."""

    def __missing__(self, column: str) -> Counter[str]:
        return self.setdefault(column, Counter())

    @classmethod
    def sum(cls, tallies: Iterable[Mapping[str, Counts]]) -> Self:
        total = cls()
        for tally in tallies:
            for column, counts in tally.items():
                total.count(column, counts)
        return total

    @property
    def pages(self) -> float:
        return self[PAGE]["seen"]

    @property
    def read(self) -> float:
        """The pages that had content of their own."""
        return self[PAGE]["answered"] + self[PAGE]["empty"]

    def count(self, column: str, traits: Counts | Iterable[str]) -> None:
        counts = self[column]
        counts.update(traits)
        if len(counts) > 2 * MOST_TRAITS:
            for trait, _ in counts.most_common()[MOST_TRAITS:]:
                if ":" in trait:  # Only the open-ended kinds, such as shapes, can grow.
                    del counts[trait]

    def figures(self) -> dict[str, dict[str, float]]:
        return {column: dict(counts) for column, counts in self.items()}

    def at_most(self, pages: float) -> dict[str, dict[str, float]]:
        """The same shares, with the weight of no more than this many pages."""
        factor = min(1, pages / (self.pages or 1))
        return {
            column: {trait: count * factor for trait, count in counts.items()}
            for column, counts in self.items()
        }


def share(counts: Counts, trait: str, of: str) -> float:
    return counts.get(trait, 0) / (counts.get(of) or 1)
