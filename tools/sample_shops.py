"""Write made-up product pages as an examples file, for `builtin:product` to learn from.

Most of its real pages declare their product in metadata. These have none, and show what those
seldom do: sale prices, captioned codes and sold-out products.
"""

import json
import random
import re
import sys
from typing import Any, NamedTuple

PAGES = 60
SITES = 6
"""Few, so that the real shops outweigh them."""


class Language(NamedTuple):
    """The wordings of each part of a page, with `|` between them."""

    code: str
    currency: str
    sku: str
    brand: str
    was: str
    now: str
    sold_out: str
    related: str
    other: str


ENGLISH = Language(
    "en", "$|£|€", "SKU|Product code|Item number|Item no.|Article number",
    "Brand|Manufacturer|Made by", "Was|RRP|List price|Regular price", "Now|Sale price|Our price",
    "Out of stock|Sold out", "Related products|You may also like|Customers also bought",
    "Colour|Material|Category|Availability",
)  # fmt: skip
GERMAN = Language(
    "de", "€", "Artikelnummer|Art.-Nr.|Artikel-Nr.", "Marke|Hersteller", "UVP|Statt", "Jetzt|Nur",
    "Ausverkauft", "Ähnliche Produkte|Kunden kauften auch", "Farbe|Material|Kategorie",
)  # fmt: skip
FRENCH = Language(
    "fr", "€", "Référence|Réf.|UGS", "Marque|Fabricant", "Ancien prix|Au lieu de", "Prix",
    "Rupture de stock", "Produits similaires|Vous aimerez aussi", "Couleur|Matière|Catégorie",
)  # fmt: skip
SPANISH = Language(
    "es", "€|$", "Referencia|SKU|Código", "Marca|Fabricante", "Antes|PVP", "Ahora|Oferta",
    "Agotado", "Productos relacionados", "Color|Material|Categoría",
)  # fmt: skip
LANGUAGES = [*[ENGLISH] * 4, GERMAN, FRENCH, SPANISH]
SALES = [
    "<del>{old}</del> <ins>{new}</ins>",
    '<del><span class="amount">{old}</span></del> <ins><span class="amount">{new}</span></ins>',
    "<span>{new}</span> <s>{old}</s>",
    '<span class="old-price">{old}</span> <span class="special-price">{new}</span>',
    '<span class="price old-price">{was} {old}</span> <span class="price">{now} {new}</span>',
    '<span class="price-new">{new}</span> <span class="price-old">{old}</span>',
    '<div class="price-was">{was}: {old}</div><div class="price-now">{now}: {new}</div>',
    '<span class="sale-price">{new}</span> <span class="compare-price">{old}</span>',
    "<div>{was} {old}</div><div><b>{now} {new}</b></div>",
]
FACTS = [
    ("div", "<p>{caption}: {value}</p>"),
    ("div", '<div>{caption}: <span class="{kind}">{value}</span></div>'),
    ("ul", "<li><strong>{caption}:</strong> {value}</li>"),
    ("table", "<tr><th>{caption}</th><td>{value}</td></tr>"),
    ("dl", "<dt>{caption}</dt><dd>{value}</dd>"),
]


class Shop:
    """One page's language, currency and chance."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.language = self.rng.choice(LANGUAGES)
        self.raises_cents = self.rng.random() < 0.15
        self.currency = self.pick(self.language.currency)

    def pick(self, choices: str) -> str:
        return self.rng.choice(choices.split("|"))

    def words(self, count: int) -> str:
        def syllable() -> str:
            return self.rng.choice("bcdfghklmnprstvz") + self.rng.choice("aeiou")

        sizes = (self.rng.randint(2, 4) for _ in range(count))
        return " ".join("".join(syllable() for _ in range(size)) for size in sizes)

    def called(self, choices: str) -> str:
        """A class name, which often means nothing."""
        return self.pick(choices) if self.rng.random() < 0.6 else self.words(1)

    def amount(self) -> float:
        return round(10 ** self.rng.uniform(0.5, 3.3)) + self.rng.choice([0, 0.5, 0.95, 0.99])

    def money(self, amount: float) -> str:
        if self.language.code == "en" or self.currency != "€":
            return f"{self.currency}{amount:,.2f}"
        return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))

    def price(self, amount: float) -> str:
        shown = self.money(amount)
        if self.raises_cents:
            shown = re.sub(r"[.,](\d\d)\b", r"<sup>\1</sup>", shown)
        if self.rng.random() < 0.5:
            old = self.money(round(amount * self.rng.uniform(1.15, 2)))
            was, now = self.pick(self.language.was), self.pick(self.language.now)
            shown = self.rng.choice(SALES).format(old=old, new=shown, was=was, now=now)
        return f'<div class="{self.called("price|product-price|price-box|prices")}">{shown}</div>'

    def facts(self, labels: dict[str, Any]) -> str:
        tag, row = self.rng.choice(FACTS)
        facts = [(kind, getattr(self.language, kind), labels[kind]) for kind in ("sku", "brand")]
        facts += [("value", self.language.other, self.words(1).title()) for _ in range(2)]
        self.rng.shuffle(facts)
        rows = (row.format(kind=k, caption=self.pick(c), value=v) for k, c, v in facts if v)
        if tag == "div" and self.rng.random() < 0.5:
            return "".join(rows)
        name = self.called("meta|details|specs|attributes")
        return f'<{tag} class="{name}">{"".join(rows)}</{tag}>'

    def related(self) -> str:
        card = self.pick(
            '<li><a href="/p/{0}">{1} {2}</a></li>|<li><h3><a href="/p/{0}">{1}</a></h3>{2}</li>|'
            '<a href="/p/{0}">{1} {2}</a>'
        )
        cards = (
            card.format(self.words(1), self.words(2).title(), self.price(self.amount()))
            for _ in range(self.rng.randint(1, 6))
        )
        kind, heading = self.called("related|upsell|similar|cross-sell"), self.language.related
        return f'<div class="{kind}"><h2>{self.pick(heading)}</h2><ul>{"".join(cards)}</ul></div>'


def example(number: int) -> dict[str, Any]:
    shop = Shop(number)
    rng, host = shop.rng, shop.words(1)
    name = shop.words(rng.randint(2, 5)).title()
    digits = rng.randrange(10**3, 10 ** rng.randint(4, 8))
    code = shop.pick(f"{digits}|{shop.words(1)[:3].upper()}-{digits}|{host[:2].upper()}{digits}")
    labels: dict[str, Any] = {
        "name": name,
        "price": shop.amount() if rng.random() < 0.85 else None,
        "sku": code if rng.random() < 0.75 else None,
        "brand": shop.words(rng.randint(1, 2)).title() if rng.random() < 0.7 else None,
    }
    offer = f"<p>{shop.pick(shop.language.sold_out)}</p>"
    if labels["price"]:
        labels["currency"], offer = shop.currency, shop.price(labels["price"])
    parts = [offer, shop.facts(labels), f"<p>{shop.words(rng.randint(8, 40)).capitalize()}.</p>"]
    rng.shuffle(parts)
    html = f"""<html lang="{shop.language.code}"><title>{name} | {host.title()}</title><body>
        <header><a href="/">{host.title()}</a> <a class="cart" href="/cart">{shop.money(0)}</a>
        </header><div class="product"><h1>{name}</h1>{"".join(parts)}</div>{shop.related()}"""
    url = f"http://{host}.example/{name.lower().replace(' ', '-')}"
    return {"url": url, "site": f"sample{number % SITES}", "html": html, "fields": labels}


if __name__ == "__main__":
    sys.stdout.writelines(f"{json.dumps(example(number))}\n" for number in range(PAGES))
