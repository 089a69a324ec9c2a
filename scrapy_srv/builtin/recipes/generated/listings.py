"""A shop's lists of products, on their first, middle and last pages, in several languages."""

from scrapy_srv.builtin.recipes.generated.shops import Shop
from scrapy_srv.schema.files import RawExample

TURNS = {
    "en": "Previous/Next|Prev/Next page|‹/›|«/»|Back/Load more",
    "de": "Zurück/Weiter|Vorherige Seite/Nächste Seite",
    "fr": "Précédent/Suivant|Page précédente/Page suivante",
    "es": "Anterior/Siguiente",
}
CARDS = [
    ("ul", '<li class="{kind}"><a href="{link}">{picture}<h3>{name}</h3></a>{price}{buy}</li>'),
    ("div", '<div class="{kind}">{picture}<h2><a href="{link}">{name}</a></h2>{price}{buy}</div>'),
    ("div", '<a class="{kind}" href="{link}">{picture}<div>{name}</div><div>{price}</div></a>'),
    ("ol", '<li>{picture}<a href="{link}">{name}</a> {price}</li>'),
    ("table", '<tr><td><a href="{link}">{name}</a></td><td>{price}</td><td>{buy}</td></tr>'),
    (
        "section",
        '<article>{picture}<p>{price}</p><a class="title" href="{link}">{name}</a></article>',
    ),
]


def pager(shop: Shop, path: str, number: int, last: int) -> str:
    """`path` has a place for a page's number."""
    back, on = shop.pick(TURNS[shop.language.code]).split("/")
    links = [(number - 1, back)] * (number > 1)
    if shop.chance(0.6):
        links += [(n, str(n)) for n in range(max(1, number - 2), min(last, number + 2) + 1)]
    links += [(number + 1, on)] * (number < last)
    shown = (f'<a href="{path.format(n)}">{text}</a>' for n, text in links if n != number)
    return f'<div class="{shop.called("pagination|pager|pages")}">{" ".join(shown)}</div>'


def example(seed: int) -> RawExample:
    shop = Shop(seed)
    rng, heading = shop.rng, shop.words(2).title()
    (tag, card), kind = rng.choice(CARDS), shop.called("product|card|item|tile|product-card")
    picture = shop.pick('<img src="/media/{}.jpg">|<img src="/media/{}.jpg">|')
    buy = f"<button>{shop.pick(shop.language.buy)}</button>" * shop.chance(0.5)
    cards, records = [], []
    for _ in range(rng.choice([2, 3, 4, 6, 9, 12, 20])):
        name, (amount, price) = shop.words(rng.randint(2, 4)).title(), shop.any_price()
        link = shop.pick(f"/products/{name.lower().replace(' ', '-')}|/p/{rng.randrange(10**6)}")
        shown = picture.format(shop.words(1))
        cards.append(
            card.format(kind=kind, link=link, name=name, price=price, picture=shown, buy=buy)
        )
        records.append({"name": name, "link": shop.origin + link, "price": amount})
    last = rng.randint(1, 6)
    number, folder = rng.randint(1, last), f"/{shop.words(1)}"
    path = folder + shop.pick("?page={}|?p={}|/page/{}/|/{}|-{}.html|?seite={}")
    grid = f'<{tag} class="{shop.called("products|grid|results")}">{"".join(cards)}</{tag}>'
    main = shop.framed(f"<h1>{heading}</h1>{grid}{pager(shop, path, number, last)}")
    following = shop.origin + path.format(number + 1) if number < last else None
    labels = {"products": records, "next_page": following}
    url = shop.origin + (path.format(number) if number > 1 else folder)
    return shop.example(
        heading, "", main, labels | {"kind": "collection"}, language=shop.language.code
    ) | {"url": url}
