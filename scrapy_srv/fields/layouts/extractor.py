"""The layouts of every taught site, behind the interface that all field extractors have."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from scrapy_srv.fields.layouts.layout import Layout
from scrapy_srv.fields.layouts.places import View
from scrapy_srv.fields.spec import Answer, FieldSpec, site_of
from scrapy_srv.page import Page

MAX_TRIED = 8
"""A page from an unknown host, such as a mirror, is tried against at most this many layouts."""


@dataclass
class Layouts:
    by_site: dict[str, Layout]

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        if own := self.by_site.get(site_of(page.url)):
            layouts = [own]
        else:
            layouts = list(self.by_site.values()) if len(self.by_site) <= MAX_TRIED else []
        view = View(page)
        try:
            readings = [layout.read(view) for layout in layouts]
        finally:
            view.close()
        if not readings:
            return {}
        best = max(readings, key=lambda r: sum(a.confidence for a in r.answers.values()))
        return {name: best.answers[name] for name in names if name in best.answers}

    def describe(self, name: str) -> list[str]:
        several = len(self.by_site) > 1
        return [
            f"% on {site}\n{rule}" if several else rule
            for site, layout in self.by_site.items()
            if name in layout.rules
            for rule in layout.rules[name].describe()
        ]

    def to_data(self) -> dict[str, Any]:
        return {site: layout.to_data() for site, layout in self.by_site.items()}

    @classmethod
    def from_data(cls, data: dict[str, Any], specs: dict[str, FieldSpec]) -> Self:
        return cls({site: Layout.from_data(layout, specs) for site, layout in data.items()})
