"""Plain product pages, with sale prices, captioned codes, and sold-out products among others."""

import re
from typing import Any, NamedTuple

from scrapy_srv.builtin.recipes.generated.site import Site, json_ld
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
    in_stock: str
    buy: str
    related: str
    other: str


ENGLISH = Language(
    "en", "$|£|€", "SKU|Product code|Item number|Item no.|Article number",
    "Brand|Manufacturer|Made by", "Was|RRP|List price|Regular price", "Now|Sale price|Our price",
    "Out of stock|Sold out|This item is no longer available.|Currently unavailable",
    "In stock|Available now|Only 3 left", "Add to cart|Add to basket|Add to bag|Buy now",
    "Related products|You may also like|Customers also bought|Similar items|Goes well with",
    "Colour|Color|Material|Weight|Size|Dimensions|Width|Height|Length|Model|Warranty|Power",
)  # fmt: skip
GERMAN = Language(
    "de", "€", "Artikelnummer|Art.-Nr.|Artikel-Nr.", "Marke|Hersteller", "UVP|Statt", "Jetzt|Nur",
    "Ausverkauft", "Auf Lager", "In den Warenkorb", "Ähnliche Produkte|Kunden kauften auch",
    "Farbe|Material|Gewicht|Größe|Maße",
)  # fmt: skip
FRENCH = Language(
    "fr", "€", "Référence|Réf.|UGS", "Marque|Fabricant", "Ancien prix|Au lieu de", "Prix",
    "Rupture de stock", "En stock", "Ajouter au panier", "Produits similaires|Vous aimerez aussi",
    "Couleur|Matière|Poids|Taille|Dimensions",
)  # fmt: skip
SPANISH = Language(
    "es", "€|$", "Referencia|SKU|Código", "Marca|Fabricante", "Antes|PVP", "Ahora|Oferta",
    "Agotado", "Disponible", "Añadir al carrito", "Productos relacionados",
    "Color|Material|Peso|Talla|Medidas",
)  # fmt: skip
CODES = {"$": "USD", "£": "GBP", "€": "EUR"}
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
    ("ul", '<li class="card"><a href="/p/{0}">{1}</a> {2} <a href="/cart?add={0}">+</a></li>'),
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

    def links(self, most: int) -> str:
        """A menu, or a list of tags."""
        words = self.words(self.rng.randint(2, most)).split()
        items = "".join(f'<li><a href="/{word}">{word.title()}</a></li>' for word in words)
        return f"<ul>{items}</ul>"

    def framed(self, main: str) -> str:
        """Content between long menus, as most shops have it."""
        top = f"<nav>{self.links(25)}</nav>" * self.chance(0.6)
        return top + main + self.links(6) * self.chance(0.4)

    def amount(self) -> float:
        return round(10 ** self.rng.uniform(0.5, 3.3)) + self.rng.choice([0, 0.5, 0.95, 0.99])

    def money(self, amount: float) -> str:
        if self.language.code == "en" or self.currency != "€":
            return f"{self.currency}{amount:,.2f}"
        return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))

    def former(self, amount: float) -> float:
        return float(round(amount * self.rng.uniform(1.2, 2)) + 1)

    def price(self, amount: float, former: float | None, tag: str) -> str:
        shown = self.money(amount)
        if self.raises_cents:
            shown = re.sub(r"[.,](\d\d)\b", r"<sup>\1</sup>", shown)
        if former:
            old = self.money(former)
            was, now = self.pick(self.language.was), self.pick(self.language.now)
            shown = self.rng.choice(SALES).format(old=old, new=shown, was=was, now=now)
        kind = self.called("price|price|product-price|price-box|prices")
        return f'<{tag} class="{kind}">{shown}</{tag}>'

    def any_price(self) -> tuple[float, str]:
        amount = self.amount()
        return amount, self.price(amount, self.former(amount) if self.chance(0.3) else None, "span")

    def facts(self, labels: dict[str, Any]) -> tuple[str, dict[str, str] | None]:
        """A product's code, brand and other facts, and their pairs if they are set apart."""
        tag, row = self.rng.choice(FACTS)
        own = [
            (kind, self.pick(getattr(self.language, kind)), labels[kind])
            for kind in ("sku", "brand")
        ]
        others = self.rng.sample(self.language.other.split("|"), 3)
        own += [("value", caption, self.words(1).title()) for caption in others]
        facts = [fact for fact in self.rng.sample(own, len(own)) if fact[2]]
        rows = "".join(row.format(kind=kind, caption=c, value=value) for kind, c, value in facts)
        if tag == "div" and self.chance(0.5):
            return rows, None
        name = self.called("meta|details|specs|attributes")
        return f'<{tag} class="{name}">{rows}</{tag}>', {c: value for _, c, value in facts}

    def stock(self, in_stock: bool) -> str:
        """A notice, a button, or both."""
        words = self.language
        notice = f"<p>{self.pick(words.in_stock if in_stock else words.sold_out)}</p>"
        button = f"<button>{self.pick(words.buy)}</button>"
        if not in_stock:
            button = f"<button disabled>{self.pick(f'{words.buy}|{words.sold_out}')}</button>"
        return self.rng.choice([notice, button, notice + button])

    def declared(self, labels: dict[str, Any]) -> str:
        state = (
            "InStock"
            if labels["in_stock"]
            else self.pick("OutOfStock|OutOfStock|SoldOut|Discontinued")
        )
        offer = {"@type": "Offer", "availability": f"https://schema.org/{state}"}
        if labels["price"]:
            offer |= {"price": f"{labels['price']:.2f}", "priceCurrency": CODES[self.currency]}
        return json_ld({"@type": "Product", "name": labels["name"], "offers": offer})

    def related(self, most: int) -> str:
        tag, card = self.rng.choice(CARDS)
        cards = (
            card.format(self.words(1), self.words(2).title(), self.any_price()[1])
            for _ in range(self.rng.randint(1, most))
        )
        kind = f' class="{self.called("related|upsell|similar|cross-sell")}"' * self.chance(0.6)
        heading = self.pick("<h2>{}</h2>|<h3>{}</h3>").format(self.pick(self.language.related))
        section = self.pick("div|div|aside")
        if "href" in card and self.chance(0.3):
            heading = ""
        return f"<{section}{kind}>{heading}<{tag}>{''.join(cards)}</{tag}></{section}>"


def example(seed: int) -> RawExample:
    shop = Shop(seed)
    rng = shop.rng
    name = shop.words(rng.randint(2, 5)).title()
    digits = rng.randrange(10**3, 10 ** rng.randint(4, 8))
    letters = shop.words(1).upper()
    code = shop.pick(f"{digits}|{letters[:3]}-{digits}|{letters[:2]}{digits}")
    labels: dict[str, Any] = {
        "name": name,
        "price": shop.amount() if shop.chance(0.7) else None,
        "sku": code if shop.chance(0.75) else None,
        "brand": shop.words(rng.randint(1, 2)).title() if shop.chance(0.7) else None,
    }
    in_stock = labels["in_stock"] = bool(labels["price"]) and shop.chance(0.8)
    is_reduced = labels["price"] and shop.chance(0.45)
    labels["regular_price"] = shop.former(labels["price"]) if is_reduced else None
    is_declared = shop.chance(0.25)
    # Many a page says nothing of its stock while it has some.
    offer = shop.stock(in_stock) * (not in_stock or shop.chance(0.8))
    if labels["price"]:
        offer = shop.price(labels["price"], labels["regular_price"], shop.pick("div|div|p")) + offer
        if is_declared or shop.currency != "$":
            labels["currency"] = CODES[shop.currency]
    labels["description"] = " ".join(shop.sentence() for _ in range(rng.randint(1, 3)))
    kind = shop.called("description|product-description|summary|product__description")
    facts, specs = shop.facts(labels)
    labels |= {"specs": specs} if specs else {}
    parts = [offer, facts, f'<div class="{kind}"><p>{labels["description"]}</p></div>']
    if shop.chance(0.35):
        parts, labels["specs"] = [offer], None
        labels |= dict.fromkeys(("sku", "brand", "description"))
    rng.shuffle(parts)
    related = shop.related(6 if labels["price"] else 2) * shop.chance(0.6)
    basket = f'<a class="cart" href="/cart">{shop.money(0)}</a>' * shop.chance(0.5)
    own = shop.pick("<h1>{}</h1>|" * 6 + "<h2>{}</h2>").format(name) + "".join(parts)
    main = (
        basket + shop.pick('<div class="product">{}</div>|<div>{}</div>|{}').format(own) + related
    )
    head = shop.pick('||<meta property="og:type" content="product">')
    head += shop.declared(labels) if is_declared else ""
    labels["kind"] = "product"
    page = shop.example(name, head, shop.framed(main), labels, language=shop.language.code)
    return page | {"url": f"{shop.origin}/index.php?id={seed}"} if shop.chance(0.2) else page
