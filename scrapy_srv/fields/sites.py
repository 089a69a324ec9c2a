"""The rules of the taught sites: their layouts and, where none of them holds, likeness."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Self

from msgspec import Struct

from scrapy_srv.fields.layouts.layout import Layout, LayoutMatch
from scrapy_srv.fields.layouts.places import View
from scrapy_srv.fields.likeness.search import Likeness
from scrapy_srv.page import Element, Page
from scrapy_srv.schema.spec import Answer, FieldSpec, as_list, site_of
from scrapy_srv.values.matching import agreement

MAX_TRIED = 8
"""A page from an unknown host, such as a mirror, is tried against at most this many layouts."""

_COPY = re.compile(r"|localhost|[\d.]+|::1")
"""The hosts of saved pages and local mirrors, which may be copies of any site."""

_SURE = 0.8
_RECOGNISED = 0.3
_SURVIVOR_TRUST = 0.75
"""What a rule's word is worth on a redesigned page, where most other rules have failed."""


class SiteRules(Struct, tag="sites"):
    """With `yields`, a later stage knows other sites, so a layout keeps to its own pages."""

    layouts: dict[str, Layout]
    likeness: Likeness | None = None
    yields: bool = False

    @property
    def specs(self) -> list[FieldSpec]:
        ruled = [rule.spec for layout in self.layouts.values() for rule in layout.rules.values()]
        return [*ruled, *(self.likeness.specs.values() if self.likeness else ())]

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        view = View(page)
        try:
            answers = self._answers(view)
        finally:
            view.close()
        return {name: answers[name] for name in names if name in answers}

    def _answers(self, view: View) -> dict[str, Answer]:
        reading = self._read(view)
        answers = reading.discounted(reading.fit)
        likeness = self.likeness
        if likeness is None or reading.intact or reading.is_listing:
            return answers
        unsure = [n for n in likeness.profiles if n not in answers or answers[n].confidence < _SURE]
        if not unsure or not (reading.fit > _RECOGNISED or likeness.may_be_new_layout(view)):
            return answers
        guesses, kind = likeness.search(view, unsure)
        answers = reading.discounted(max(reading.fit, _SURVIVOR_TRUST * kind))
        for name, guess in guesses.items():
            guess = replace(guess, confidence=guess.confidence * max(kind, reading.fit))
            answers[name] = _merge(answers[name], guess) if name in answers else guess
        return answers

    def _read(self, view: View) -> LayoutMatch:
        site = site_of(view.page.url)
        if own := self.layouts.get(site):
            return own.read(view)
        is_other_site = self.yields and not _COPY.fullmatch(site)
        layouts = [] if is_other_site or len(self.layouts) > MAX_TRIED else [*self.layouts.values()]
        if not _COPY.fullmatch(site):
            layouts = [own for own in layouts if own.may_match(view)]
        return max(
            (own.read(view) for own in layouts if not self.yields or own.is_familiar(view)),
            key=lambda one: one.fit * sum(answer.confidence for answer in one.answers.values()),
            default=LayoutMatch({}),
        )

    def without(self, names: Collection[str]) -> Self:
        layouts = {site: own.without(names) for site, own in self.layouts.items()}
        likeness = self.likeness and self.likeness.without(names)
        return type(self)(layouts, likeness, self.yields)

    def describe(self, name: str) -> list[str]:
        several = len(self.layouts) > 1
        rules = [
            f"% on {site}\n{rule}" if several else rule
            for site, layout in self.layouts.items()
            if name in layout.rules
            for rule in layout.rules[name].describe()
        ]
        return rules + (self.likeness.describe(name) if self.likeness else [])


def _merge(ruled: Answer, guessed: Answer) -> Answer:
    """The surer of two answers: surer still if they agree, and less so if they do not."""
    agree = agreement(as_list(ruled.value), as_list(guessed.value)) > 0.7
    # A page's head is often worded for search engines, so what the page shows counts for more.
    if (
        not agree
        and isinstance(ruled.elements, Element)
        and ruled.elements.tag in ("meta", "title")
    ):
        ruled = replace(ruled, confidence=ruled.confidence * (1 - guessed.confidence / 2))
    best, other = sorted((ruled, guessed), key=lambda answer: -answer.confidence)
    if agree:
        return replace(best, confidence=1 - (1 - best.confidence) * (1 - other.confidence / 2))
    return replace(best, confidence=best.confidence * (1 - other.confidence / 4))
