"""Trying a model on pages that it was not taught, against their remembered values."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from scrapy_srv.health.relabel import Case
from scrapy_srv.health.traits import columns, has_value
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.matching import same_value

LEAST_PAGES = 5
LEAST_ACCURACY = 0.95


@dataclass
class Score:
    """How one field fared, in pages."""

    right: int = 0
    """The remembered value was given. Rightly giving none is not counted."""
    wrong: int = 0
    silent: int = 0
    grown: int = 0
    """The remembered list was given with more entries, as when a review has been added."""
    lacking: int = 0
    """No value is remembered, because the page showed no sign of one."""
    invented: int = 0
    """Of those, the pages that were given one."""
    guessed: int = 0
    """Nothing shows what is right, and the answer is not the one that the current model gives."""
    overruled: int = 0
    """The current model has an answer, and this is another or none."""
    emptied: int = 0
    """The current model has an answer that nothing shows to be wrong, and this is none."""
    suspect: int = 0
    """The answer is a remembered amount that may have ceased to be the price."""

    @property
    def checked(self) -> int:
        return self.right + self.wrong + self.silent

    @property
    def accuracy(self) -> float:
        return self.right / (self.checked or 1)

    @property
    def verified(self) -> bool:
        # A few such values may be ones that the old model missed.
        invents = self.invented > max(self.lacking / 2, self.checked / 20)
        enough = self.right >= max(LEAST_PAGES, 2 * self.grown)
        is_stale = self.suspect > self.checked / 20
        return enough and self.accuracy >= LEAST_ACCURACY and not (invents or is_stale)

    def is_worse_than(self, current: "Score", *, broken: bool = False) -> bool:
        """Memory has errors too, so it overrules the current model only in a broken field."""
        if self.right < current.right or self.emptied or (self.overruled and not broken):
            return True
        if self.verified:
            return self.right == current.right and self.wrong > current.wrong
        unchecked = self.guessed or self.grown > current.grown
        return bool(unchecked) or self.wrong > current.wrong or self.invented > current.invented

    def __str__(self) -> str:
        return f"{self.right} of {self.checked}"


def score(
    specs: Mapping[str, FieldSpec],
    cases: Iterable[Case],
    items: Iterable[Mapping[str, Any]],
    current_items: Iterable[Mapping[str, Any]],
) -> dict[str, Score]:
    """Score items against their pages' labels, beside the current model's for the same pages."""
    scores: dict[str, Score] = defaultdict(Score)
    for case, item, current in zip(cases, items, current_items, strict=True):
        known = case.labels
        for name, spec in specs.items():
            value, tally = item.get(name), scores[name]
            differs = not is_same(spec, value, current[name])
            tally.overruled += differs and has_value(current[name])
            if name not in known:
                is_doubtful = name in case.doubtful and is_same(spec, value, case.doubtful[name])
                tally.guessed += differs and has_value(value)
                tally.emptied += differs and not has_value(value)
                tally.suspect += is_doubtful
            elif not has_value(known[name]):
                tally.lacking += 1
                tally.invented += has_value(value)
            elif not has_value(value):
                tally.silent += 1
            elif is_same(spec, value, known[name]):
                tally.right += 1
            elif _has_grown(spec, value, known[name]):
                tally.grown += 1
            else:
                tally.wrong += 1
    return scores


def _has_grown(spec: FieldSpec, value: Any, label: Any) -> bool:
    if isinstance(value, dict):
        return bool(label.items() <= value.items())
    return spec.shape != "one" and all(entry in value for entry in label)


def is_same(spec: FieldSpec, value: Any, label: Any) -> bool:
    pairs = zip(columns(spec, value), columns(spec, label), strict=True)
    return all(
        len(given) == len(wanted) and all(map(same_value, given, wanted))
        for (*_, given), (*_, wanted) in pairs
    )
