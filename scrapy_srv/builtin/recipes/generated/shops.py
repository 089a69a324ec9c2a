"""Plain product pages, with sale prices, captioned codes, and sold-out products among others."""

import re
from typing import Any, NamedTuple

from scrapy_srv.builtin.recipes.generated.site import Site
from scrapy_srv.schema.files import RawExample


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
    "Out of stock|Sold out|This item is no longer available.|Currently unavailable",
    "Related products|You may also like|Customers also bought|Similar items|Goes well with",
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
CARDS = [
    ("ul", '<li><a href="/p/{0}">{1} {2}</a></li>'),
    ("ul", '<li><h3><a href="/p/{0}">{1}</a></h3>{2}</li>'),
    ("div", '<a href="/p/{0}">{1} {2}</a>'),
    ("div", "<div><span>{1}</span> {2} <button>+</button></div>"),
    ("div", "<div><h4>{1}</h4>{2}</div>"),
    ("section", "<p>{1} {2}</p>"),
]
FACTS = [
    ("div", "<p>{caption}: {value}</p>"),
    ("div", '<div>{caption}: <span class="{kind}">{value}</span></div>'),
    ("ul", "<li><strong>{caption}:</strong> {value}</li>"),
    ("table", "<tr><th>{caption}</th><td>{value}</td></tr>"),
    ("dl", "<dt>{caption}</dt><dd>{value}</dd>"),
]


class Shop(Site):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.language = self.rng.choice(LANGUAGES)
        self.raises_cents = self.chance(0.15)
        self.currency = self.pick(self.language.currency)

    def amount(self) -> float:
        return round(10 ** self.rng.uniform(0.5, 3.3)) + self.rng.choice([0, 0.5, 0.95, 0.99])

    def money(self, amount: float) -> str:
        if self.language.code == "en" or self.currency != "€":
            return f"{self.currency}{amount:,.2f}"
        return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))

    def price(self, amount: float, tag: str) -> str:
        shown = self.money(amount)
        if self.raises_cents:
            shown = re.sub(r"[.,](\d\d)\b", r"<sup>\1</sup>", shown)
        if self.chance(0.4):
            old = self.money(round(amount * self.rng.uniform(1.15, 2)))
            was, now = self.pick(self.language.was), self.pick(self.language.now)
            shown = self.rng.choice(SALES).format(old=old, new=shown, was=was, now=now)
        kind = self.called("price|price|product-price|price-box|prices")
        return f'<{tag} class="{kind}">{shown}</{tag}>'

    def facts(self, labels: dict[str, Any]) -> str:
        tag, row = self.rng.choice(FACTS)
        facts = [(kind, getattr(self.language, kind), labels[kind]) for kind in ("sku", "brand")]
        facts += [("value", self.language.other, self.words(1).title()) for _ in range(2)]
        self.rng.shuffle(facts)
        rows = (row.format(kind=k, caption=self.pick(c), value=v) for k, c, v in facts if v)
        if tag == "div" and self.chance(0.5):
            return "".join(rows)
        name = self.called("meta|details|specs|attributes")
        return f'<{tag} class="{name}">{"".join(rows)}</{tag}>'

    def related(self, most: int) -> str:
        tag, card = self.rng.choice(CARDS)
        cards = (
            card.format(self.words(1), self.words(2).title(), self.price(self.amount(), "span"))
            for _ in range(self.rng.randint(1, most))
        )
        kind = f' class="{self.called("related|upsell|similar|cross-sell")}"' * self.chance(0.6)
        heading = self.pick("<h2>{}</h2>|<h3>{}</h3>").format(self.pick(self.language.related))
        return f"<div{kind}>{heading}<{tag}>{''.join(cards)}</{tag}></div>"


def example(seed: int) -> RawExample:
    shop = Shop(seed)
    rng = shop.rng
    name = shop.words(rng.randint(2, 5)).title()
    digits = rng.randrange(10**3, 10 ** rng.randint(4, 8))
    letters = shop.words(1).upper()
    code = shop.pick(f"{digits}|{letters[:3]}-{digits}|{letters[:2]}{digits}")
    labels: dict[str, Any] = {
        "name": name,
        "price": shop.amount() if shop.chance(0.6) else None,
        "sku": code if shop.chance(0.75) else None,
        "brand": shop.words(rng.randint(1, 2)).title() if shop.chance(0.7) else None,
    }
    offer = f"<p>{shop.pick(shop.language.sold_out)}</p>"
    if labels["price"]:
        labels["currency"] = shop.currency
        offer = shop.price(labels["price"], shop.pick("div|div|p"))
    prose = "".join(f"<p>{shop.sentence(8, 40)}</p>" for _ in range(rng.randint(1, 3)))
    parts = [offer, shop.facts(labels), prose]
    rng.shuffle(parts)
    related = shop.related(6 if labels["price"] else 2)
    basket = f'<a class="cart" href="/cart">{shop.money(0)}</a>' * shop.chance(0.5)
    main = f"""{basket}<div class="product"><h1>{name}</h1>{"".join(parts)}</div>{related}"""
    head = shop.pick('||<meta property="og:type" content="product">')
    return shop.example(name, head, main, labels, language=shop.language.code)
