"""What all made-up pages share: chance, invented words, and a header and footer."""

import json
import random
from typing import Any

from scrapy_srv.schema.files import RawExample

SITES = 15
"""The pages count as few sites, so that the real ones outweigh them."""
BARE = 0.15
"""The share of pages that are only their content, as an excerpt is."""


class Site:
    def __init__(self, seed: int) -> None:
        self.seed, self.rng = seed, random.Random(seed)
        self.name = self.words(self.rng.randint(1, 2)).title()
        self.origin = f"http://{self.name.lower().replace(' ', '')}.example"

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def pick(self, choices: str) -> str:
        """One of several wordings, which have `|` between them."""
        return self.rng.choice(choices.split("|"))

    def words(self, count: int) -> str:
        def syllable() -> str:
            return self.rng.choice("bcdfghklmnprstvz") + self.rng.choice("aeiou")

        sizes = (self.rng.randint(2, 4) for _ in range(count))
        return " ".join("".join(syllable() for _ in range(size)) for size in sizes)

    def sentence(self, least: int = 8, most: int = 25) -> str:
        return f"{self.words(self.rng.randint(least, most)).capitalize()}."

    def called(self, choices: str) -> str:
        """A class name, which often means nothing."""
        return self.pick(choices) if self.chance(0.6) else self.words(1)

    def example(
        self, title: str, head: str, main: str, labels: dict[str, Any], *, language: str = "en"
    ) -> RawExample:
        menu = " ".join(f'<a href="/{word}">{word.title()}</a>' for word in self.words(4).split())
        shown = self.rng.choice([*[f"{title} | {self.name}"] * 3, title, self.name])
        main = f"<main>{main}</main>" if self.chance(0.5) else main
        html = f"""<html lang="{language}"><head><title>{shown}</title>{head}</head><body>
            <header><a href="/">{self.name}</a><nav>{menu}</nav></header>{main}
            <footer><p>{self.sentence(3, 8)}</p></footer></body></html>"""
        if self.chance(BARE):
            html = head + main
        path = title.lower().replace(" ", "-") if self.chance(0.5) else ""
        path = path or f"{self.pick('page|item|catalog|view|en')}/{self.seed}"
        url = f"{self.origin}/{path}"
        return {"url": url, "site": f"sample{self.seed % SITES}", "html": html, "fields": labels}


def json_ld(data: object) -> str:
    return f'<script type="application/ld+json">{json.dumps(data, ensure_ascii=False)}</script>'
