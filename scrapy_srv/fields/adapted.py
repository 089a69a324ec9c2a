"""Rules for one site, learned from what a model for any site answered on some of its pages."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Self

from msgspec import Struct

from scrapy_srv.fields.layouts.layout import Layout
from scrapy_srv.fields.layouts.places import View
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import Answer, FieldSpec, as_list, site_of
from scrapy_srv.utils.structs import Share

ADAPTED_NOTE = "the rule was learned from the model's own answers on other pages of this site"


class AdaptedRules(Struct, tag="adapted", frozen=True):
    """A rule only repeats the answers that taught it, so `ceilings` has their confidence.

    The `absent` fields were on none of the site's pages. Pages of another layout get no answer.
    """

    site: str
    layout: Layout
    ceilings: dict[str, Share]
    absent: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.layout.rules.keys() <= self.ceilings.keys():
            raise ValueError("an adapted rule has no ceiling")

    @property
    def specs(self) -> list[FieldSpec]:
        return [rule.spec for rule in self.layout.rules.values()]

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        if site_of(page.url) != self.site:
            return {}
        view = View(page)
        try:
            reading = self.layout.read(view)
        finally:
            view.close()
        if not reading.intact or reading.is_listing:
            return {}
        lacking = Answer(None, 0.0, notes=("no page of this site has had it",), final=True)
        found = dict.fromkeys(self.absent, lacking) | {
            name: replace(
                own,
                confidence=min(own.confidence, self.ceilings[name]),
                notes=(*own.notes, ADAPTED_NOTE),
                final=not as_list(own.value),
            )
            for name, own in reading.answers.items()
        }
        return {name: found[name] for name in names if name in found}

    def without(self, names: Collection[str]) -> Self:
        return type(self)(self.site, self.layout.without(names), self.ceilings, self.absent)

    def describe(self, name: str) -> list[str]:
        rules = self.layout.rules[name].describe() if name in self.layout.rules else ()
        return [f"% adapted to {self.site}\n{rule}" for rule in rules]
