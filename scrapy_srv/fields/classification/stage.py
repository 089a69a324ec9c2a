"""The fitted classifier of pages, as the source of a field or as a gate before other fields."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Self, TypeAlias

import numpy as np
from msgspec import Struct

from scrapy_srv.fields.classification.features import SOURCES, terms_of
from scrapy_srv.fields.scorers import Logistic, Words
from scrapy_srv.page import Page
from scrapy_srv.page.blocks import Floats
from scrapy_srv.schema.spec import Answer, FieldSpec

Class: TypeAlias = str | bool | int | float | None
Terms: TypeAlias = Mapping[str, Sequence[str]]

MEASURES = 2
CUES = 6


class PageClassifier(Struct, eq=False):
    """Multinomial logistic regression. `sources` has each term's weight for each class."""

    classes: list[Class]
    biases: Floats
    sources: dict[str, Words]
    calibrator: Logistic

    def __post_init__(self) -> None:
        sizes = {len(self.biases), *(len(words.weights) for words in self.sources.values())}
        is_known = (
            SOURCES.keys() >= self.sources.keys() and len(self.calibrator.weights) == MEASURES
        )
        if not is_known or sizes != {len(self.classes)} or len(self.classes) < 2:
            raise ValueError("the weights were fitted to other features")

    def answer(self, page: Page) -> Answer:
        terms = terms_of(page, self.sources)
        scores = self.biases + sum(
            self.sources[source].scores([own])[0] * scale(own) for source, own in terms.items()
        )
        best, second = np.argsort(-scores, kind="stable")[:2].tolist()
        cues = [
            (f"{source}: {term}", weight * scale(own))
            for source, own in terms.items()
            for term, weight in self.sources[source].strongest(best, CUES, own)
        ]
        return Answer(
            self.classes[best],
            self.calibrator.chance(measures_of(scores)),
            tuple(cue for cue, _ in sorted(cues, key=lambda cue: -cue[1])[:CUES]),
            notes=(f"Runner-up: {self.classes[second]!r}.",),
        )

    def describe(self, head: str) -> list[str]:
        def strongest(number: int) -> str:
            terms = [
                (f"{source}: {term}", weight)
                for source, words in self.sources.items()
                for term, weight in words.strongest(number, 2)
            ]
            return "\n".join(f"{weight:+.2f}  {term}" for term, weight in terms)

        return [f"% {head} = {own!r}\n{strongest(n)}" for n, own in enumerate(self.classes)]


def scale(terms: Sequence[str]) -> float:
    """What each of a source's terms counts for, so that no source outweighs by its size."""
    return float((len(terms) + 10) ** -0.5)


def measures_of(scores: Floats) -> list[float]:
    """The log odds of the best class against all others, and against the next."""
    *rest, best = np.sort(scores)
    return [float(best - np.logaddexp.reduce(rest)), float(best - rest[-1])]


class Classifier(Struct, tag="classifier"):
    """Gives each of its fields one of the values that it was taught, on any site."""

    fields: dict[str, PageClassifier]

    @property
    def specs(self) -> list[FieldSpec]:
        return [FieldSpec(name) for name in self.fields]

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        known = [name for name in names if name in self.fields]
        if not page.flow.text and not page.json_ld:
            return dict.fromkeys(known, Answer(None, 0.0, notes=("The page is empty.",)))
        return {name: self.fields[name].answer(page) for name in known}

    def without(self, names: Collection[str]) -> Self:
        return type(self)({name: own for name, own in self.fields.items() if name not in names})

    def describe(self, name: str) -> list[str]:
        return self.fields[name].describe(name) if name in self.fields else []


class Gate(Struct, tag="gate"):
    """Keeps later stages from answering for `names` on a page of another kind than the taught."""

    names: list[str]
    is_taught: PageClassifier

    @property
    def specs(self) -> list[FieldSpec]:
        return []

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        known = [name for name in names if name in self.names]
        if not known or (verdict := self.is_taught.answer(page)).value:
            return {}
        note = f"The page is of another kind than the taught ones ({verdict.confidence:.2f})."
        refusal = Answer(None, 0.0, missed=verdict.matched, notes=(note,), final=True)
        return dict.fromkeys(known, refusal)

    def without(self, names: Collection[str]) -> Self:
        return type(self)([name for name in self.names if name not in names], self.is_taught)

    def describe(self, name: str) -> list[str]:
        is_first = name in self.names[:1]
        return self.is_taught.describe("the page is of the taught kind") if is_first else []
