"""Top-down covering: rules grow by FOIL's gain until few positives are left uncovered."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from scrapy_srv.fields.srv.candidates import BATCH, Floats, PredicateGroup, families
from scrapy_srv.fields.srv.cover import Cover
from scrapy_srv.fields.srv.fragments import Fragments
from scrapy_srv.fields.srv.predicates import Path, Predicate, Some
from scrapy_srv.fields.srv.rules import Rule
from scrapy_srv.fields.srv.table import Bools

MAX_PREDICATES = 12
MIN_GAIN = 1e-9
REMEMBERED_STEPS = 2


def foil_gain(before: tuple[int, int], positives: Floats, negatives: Floats) -> Floats:
    """The bits saved over the positives that stay covered. `before` has the two counts so far."""
    covered = np.maximum(positives, 1)
    gain: Floats = np.log2(covered / (covered + negatives)) - np.log2(before[0] / sum(before))
    return positives * gain


class Draft:
    """A rule in the making, with what it covers and the paths that it may use next."""

    def __init__(
        self,
        predicates: tuple[Predicate, ...],
        positives: Cover,
        negatives: Cover,
        paths: tuple[Path, ...],
    ) -> None:
        self.predicates = predicates
        self.positives = positives
        self.negatives = negatives
        self.paths = paths
        # Negatives are the same for every rule, and rules tend to start alike.
        self._recent: dict[Predicate, Draft] = {}

    @classmethod
    def empty(cls, positives: Fragments, negatives: Fragments) -> "Draft":
        paths = ((), *((name,) for name in positives.table.relations))
        return cls((), Cover.of(positives), Cover.of(negatives), paths)

    @cached_property
    def _families(self) -> list[PredicateGroup]:
        return list(families(self.positives, self.negatives, self.paths))

    def best(self, uncovered: Bools, min_support: int) -> Predicate | None:
        """The predicate of greatest gain that keeps enough of the uncovered positives."""
        wanted = uncovered[self.positives.numbers].astype(float)
        before = int(wanted.sum()), len(self.negatives)
        kept = [family.hits @ wanted for family in self._families]

        def gains_of(number: int) -> Floats:
            gains = foil_gain(before, kept[number], self._families[number].negatives)
            return np.where(kept[number] >= min_support, gains, 0)

        # A gain from a floor is a ceiling, so the greatest gain wins as soon as it is exact.
        gains = [gains_of(number) for number in range(len(kept))]
        while True:
            tops = [float(values.max(initial=0)) for values in gains]
            if max(tops) < MIN_GAIN:
                return None
            number = tops.index(max(tops))
            family, index = self._families[number], int(gains[number].argmax())
            if family.exact[index]:
                return family.predicate(index)
            order = np.argsort(-gains[number], kind="stable")
            family.count_exactly(order[~family.exact[order]][:BATCH])
            gains[number] = gains_of(number)

    def extended(self, predicate: Predicate) -> "Draft":
        draft = self._recent.pop(predicate, None) or Draft(
            (*self.predicates, predicate),
            self.positives.narrowed(predicate),
            self.negatives.narrowed(predicate),
            self._paths_after(predicate),
        )
        self._recent[predicate] = draft
        if len(self._recent) > REMEMBERED_STEPS:
            del self._recent[next(iter(self._recent))]
        return draft

    def _paths_after(self, predicate: Predicate) -> tuple[Path, ...]:
        if not isinstance(predicate, Some):
            return self.paths
        longer = ((*predicate.test.path, name) for name in self.positives.fragments.table.relations)
        return tuple(dict.fromkeys([*self.paths, *longer]))


def covering_rules(positives: Fragments, negatives: Fragments, min_support: int) -> Iterator[Rule]:
    """Rules that each cover at least `min_support` positives which earlier rules do not."""
    empty = Draft.empty(positives, negatives)
    uncovered = np.ones(len(positives), dtype=bool)
    while uncovered.sum() >= max(min_support, 1):
        draft = empty
        while len(draft.negatives) and len(draft.predicates) < MAX_PREDICATES:
            if (predicate := draft.best(uncovered, min_support)) is None:
                break
            draft = draft.extended(predicate)
        if not draft.predicates and len(negatives):
            return
        uncovered[draft.positives.numbers] = False
        yield Rule(draft.predicates)
