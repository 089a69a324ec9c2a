"""The fitted models of a list of records, and of a link to a next page."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct

from scrapy_srv.fields.listing import pagination
from scrapy_srv.fields.listing.cards import MARKUP_SCORES, WIDTH, Cards
from scrapy_srv.fields.listing.parts import Card, Value, describe_values
from scrapy_srv.fields.ranking.linear import Block, Scorer
from scrapy_srv.fields.scorers import Confidence, Logistic, Words
from scrapy_srv.page import Page
from scrapy_srv.page.blocks import Floats
from scrapy_srv.page.names import selector_of
from scrapy_srv.schema.spec import Answer, FieldSpec, Record
from scrapy_srv.utils.trees import Trees, sigmoid

TERMS = "terms"
"""The name of a scorer's only block."""
IN_LIST = 0.4
RECORD_MEASURES, LINK_MEASURES = 4, 1
CUES = 5


def chances_of(scores: Floats) -> Floats:
    """The chance of each candidate, where giving none of them scores zero."""
    return np.asarray(np.exp(scores - np.logaddexp.reduce([0, *scores])))


def _scores(scorer: Scorer, block: Block) -> Floats:
    return scorer.scores({TERMS: block}) + scorer.bias if len(block.uses) else np.zeros(0)


def _cues(scorer: Scorer, block: Block, candidate: int) -> tuple[str, ...]:
    terms = scorer.terms({TERMS: block}, candidate)
    return tuple(cue for cue in sorted(terms, key=lambda c: -terms[c])[:CUES] if terms[cue] > 0)


def _strongest(scorer: Scorer) -> str:
    return "\n".join(f"{weight:+.2f}  {cue}" for cue, weight in scorer.strongest(10))


def _check(scorer: Scorer) -> None:
    scorer.check({TERMS: Block.of([], [], ("",))})


class Found(NamedTuple):
    records: list[Record]
    elements: list[dict[str, Any]]
    measures: list[float]
    cues: tuple[str, ...] = ()


class RecordFinder(Struct, eq=False):
    """`trees` choose the cards, and each of `parts` chooses a value in each card.

    `priced` has the parts whose labels were amounts of money.
    """

    spec: FieldSpec
    markup: Words
    trees: Trees
    parts: dict[str, Scorer]
    priced: list[str]

    def __post_init__(self) -> None:
        sizes = self.trees.width, len(self.markup.weights)
        if sizes != (WIDTH, MARKUP_SCORES) or not self.parts.keys() <= self.spec.parts.keys():
            raise ValueError("the weights were fitted to other features")
        for scorer in self.parts.values():
            _check(scorer)

    def find(self, page: Page) -> Found | None:
        cards = Cards.of(page)
        if not len(cards.numbers):
            return None
        chances = sigmoid(self.trees.margins(cards.rows(self.markup.scores(cards.markup))))
        chosen = choose(cards, chances)
        own = [Card(page, page.blocks.outermost[cards.numbers.item(n)]) for n in chosen]
        columns = {name: self._column(name, own) for name in self.parts}
        records: dict[tuple[Any, ...], dict[str, Any]] = {}
        for row in zip(*(column for column, _ in columns.values()), strict=True):
            values = tuple(value and value.value for value in row)
            if 2 * sum(value is not None for value in values) > len(values) - 1:
                places = (value and value.element for value in row)
                records.setdefault(values, dict(zip(columns, places, strict=True)))
        if not records:
            return None
        sureness = [fmean(own) for _, own in columns.values()]
        doubt = np.minimum(chances, 1 - chances).sum() / len(chosen)
        return Found(
            [dict(zip(columns, values, strict=True)) for values in records],
            list(records.values()),
            [float(chances[chosen].mean()), min(1.0, float(doubt)), fmean(sureness), min(sureness)],
            tuple(dict.fromkeys(f"each({selector_of(card.element)})" for card in own))[:CUES],
        )

    def _column(self, name: str, cards: list[Card]) -> tuple[list[Value | None], list[float]]:
        """A part's likeliest value in each card, or None, and the chance that each is right."""
        by_card, block = describe_values(cards, self.spec.parts[name].form, name in self.priced)
        ends = np.cumsum([len(values) for values in by_card])
        column, sureness = list[Value | None](), []
        for values, scores in zip(
            by_card, np.split(_scores(self.parts[name], block), ends), strict=False
        ):
            chances, pooled = chances_of(scores).tolist(), defaultdict[Any, float](float)
            for own, chance in zip(values, chances, strict=True):
                pooled[own.value] += chance
            pooled[None] = 1 - sum(chances)
            best = max(pooled, key=pooled.__getitem__)
            column.append(next((own for own in values if own.value == best), None))
            sureness.append(pooled[best])
        return column, sureness


def choose(cards: Cards, chances: Floats) -> list[int]:
    """The likely cards that overlap no likelier one, in order. Siblings vouch for one another."""
    regions = cards.regions
    keys = cards.groups * (regions.root + 1) + regions.parents[cards.numbers]
    family = np.unique(keys, return_inverse=True)[1]
    chances = (chances + (np.bincount(family, chances) / np.bincount(family))[family]) / 2
    least = min(IN_LIST, chances.max() / 2)
    taken, chosen = np.zeros(regions.lasts[-1], bool), []
    for card in np.argsort(-chances, kind="stable")[: np.count_nonzero(chances >= least)].tolist():
        lines = slice(regions.firsts[cards.numbers[card]], regions.lasts[cards.numbers[card]])
        if not taken[lines].any():
            taken[lines] = True
            chosen.append(card)
    return sorted(chosen)


class RecordModel(Struct, tag="records", eq=False):
    finder: RecordFinder
    confidence: Confidence

    def __post_init__(self) -> None:
        if not self.confidence.takes(RECORD_MEASURES):
            raise ValueError("the calibrator was fitted to other measures")

    @property
    def spec(self) -> FieldSpec:
        return self.finder.spec

    def answer(self, page: Page) -> Answer:
        if (found := self.finder.find(page)) is None:
            return Answer([], 0.0, notes=("Nothing on the page is repeated as records are.",))
        confidence = self.confidence.of(found.measures)
        if found.measures[0] < IN_LIST:
            confidence = min(confidence, found.measures[0])
        return Answer(found.records, confidence, found.cues, elements=found.elements)

    def describe(self) -> list[str]:
        name, finder = self.spec.name, self.finder
        cards = f"% {name} has a record for each card; their markup\n{finder.markup.describe()}"
        return [cards, *(f"% {name}.{n}\n{_strongest(own)}" for n, own in finder.parts.items())]


class LinkModel(Struct, tag="link", eq=False):
    spec: FieldSpec
    scorer: Scorer
    calibrator: Logistic

    def __post_init__(self) -> None:
        _check(self.scorer)
        if len(self.calibrator.weights) != LINK_MEASURES:
            raise ValueError("the calibrator was fitted to other measures")

    def answer(self, page: Page) -> Answer:
        links, block = pagination.describe(page)
        if not links:
            return Answer(None, 0.0, notes=("No link could lead to a next page.",))
        best, measures = best_link(self.scorer, block)
        (url, element), cues = links[best], _cues(self.scorer, block, best)
        return Answer(url, self.calibrator.chance(measures), cues, elements=element)

    def describe(self) -> list[str]:
        return [f"% {self.spec.name} is a link; its strongest features\n{_strongest(self.scorer)}"]


def best_link(scorer: Scorer, block: Block) -> tuple[int, list[float]]:
    chances = chances_of(_scores(scorer, block)).clip(1e-3, 1 - 1e-3)
    best = int(chances.argmax())
    return best, [float(np.log(chances[best] / (1 - chances[best])))]


class Listing(Struct, tag="listing"):
    """Gives a list's records, or its next page, on any site."""

    models: list[RecordModel | LinkModel]

    @property
    def specs(self) -> list[FieldSpec]:
        return [model.spec for model in self.models]

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        asked = set(names)
        return {own.spec.name: own.answer(page) for own in self.models if own.spec.name in asked}

    def without(self, names: Collection[str]) -> Self:
        return type(self)([model for model in self.models if model.spec.name not in names])

    def describe(self, name: str) -> list[str]:
        return [rule for own in self.models if own.spec.name == name for rule in own.describe()]
