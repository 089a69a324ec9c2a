"""Generated shops, with the traps that real ones set for a crawler."""

import random
import re
from dataclasses import dataclass
from math import ceil
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.servers import Reply, redirect

HINTS = "oak pine brass linen wicker steel clay wool".split()
NOUNS = "stool basket lamp cart rug shelf vase bench compare".split()
AISLES = "kitchen garden baskets office hall bath kids sale lights decor".split()
FACETS = {"colour": ["red", "blue", "grey"], "fabric": ["a", "b", "c"], "f7": ["s", "m", "l", "x"]}
TRAPS = (
    "filters path_filters endless_pages calendar actions tracking sessions aisle_paths variants "
    "reviews tags dead_links"
).split()


@dataclass(frozen=True)
class Product:
    id: int
    name: str
    price: float
    aisle: str

    @property
    def slug(self):
        return f"{self.name.lower().replace(' ', '-')}"


class Shop:
    """Stands in for a server's routes. The seed chooses its size, spellings and traps."""

    def __init__(self, seed, size=None, **choices):
        dice = random.Random(seed)
        self.size = size or dice.choice([80, 150, 400])
        self.per_page = dice.choice([8, 12, 24])
        self.aisles = AISLES[: dice.randint(2, min(10, self.size // 15))]
        self.traps = {trap for trap in TRAPS if dice.random() < 0.6}
        self.urls = dice.choice(["folders", "flat", "script"])
        self.paging = dice.choice(["page", "path", "offset", "odd"])
        self.pager = dice.choice(["rel", "word", "numbers", "window"])
        self.sitemap = dice.choice([0, 0, 0.7, 1])
        self.classes, self.canonical, self.related, self.pictures, self.nested = (
            dice.random() < 0.5 for _ in range(5)
        )
        vars(self).update(choices)
        self.products = [
            Product(
                n,
                f"{dice.choice(HINTS)} {dice.choice(NOUNS)} {n:03}x".title(),
                dice.randrange(500, 9000) / 100,
                dice.choices(self.aisles, range(1, len(self.aisles) + 1))[0],
            )
            for n in range(self.size)
        ]
        self._visits = 0

    def path_of(self, product, aisle=None):
        if self.urls == "script":
            within = f"&in={aisle}" if aisle and "aisle_paths" in self.traps else ""
            return f"/index.php?show=item&id={product.id}{within}"
        if aisle and "aisle_paths" in self.traps:
            return f"{self._aisle(aisle)}/{product.slug}"
        return f"/p/{product.slug}" if self.urls == "folders" else f"/{product.slug}"

    def get(self, path, missing):
        self._visits += 1
        parts = urlsplit(path)
        query, steps = dict(parse_qsl(parts.query)), parts.path.strip("/").split("/")
        html = self._page(parts.path, steps, query)
        if not isinstance(html, str):
            return html or missing
        if "sessions" in self.traps:
            html = re.sub(
                r'(<a [^>]*?href=")([^"]*)', lambda it: it[1] + self._in_session(it[2]), html
            )
        return html if self.classes else re.sub(r' class="(?!price)[^"]*"', "", html)

    def _in_session(self, url):
        return _with(url, osCsid=f"{self._visits:032x}")

    def _page(self, path, steps, query):
        if path == "/robots.txt":
            return Reply(
                "User-agent: *\n" + "Sitemap: /maps.xml" * bool(self.sitemap), "text/plain"
            )
        if path in ("/maps.xml", "/map-1.xml"):
            return self._map(path)
        if steps[0] in ("buy", "cart", "account"):
            return redirect("/login")
        found = re.search(r"-(\d+)x(/\w+)?$", path)
        if number := query.get("id") or (found and found[1]):
            if int(number) >= self.size:
                return None
            product = self.products[int(number)]
            return (
                self._layout("Reviews", self._link(product))
                if found and found[2]
                else self._product(product)
            )
        if aisle := query.get("aisle") or next((it for it in steps if it in self.aisles), None):
            return self._list(aisle, path, query)
        return self._other(steps, query)

    def _other(self, steps, query):
        if steps[0] == "events":
            month = int(steps[1])
            days = "".join(f'<a href="/events/{month}/{n}">{n}</a>' for n in range(1, 9))
            return self._layout(
                "Events", f'{days}<a rel="next" href="/events/{month + 1}">Next</a>'
            )
        if steps[0] == "tag":
            return self._layout("Tag", self._cards(self.products[int(steps[1]) :: 17][:6]))
        if steps[0] == "rooms":
            aisles = self.aisles[int(steps[1]) :: 2]
            return self._layout("Rooms", _list("rooms", map(self._aisle, aisles)))
        return self._layout(
            "Welcome", self._cards(self.products[:4]) if steps == [""] else "<p>Hello"
        )

    def _map(self, path):
        if path == "/maps.xml":
            entries = "<sitemap><loc>/map-1.xml</loc></sitemap>"
        else:
            listed = random.Random(0).sample(self.products, int(self.size * self.sitemap))
            paths = ["/about", "/cart", *map(self._aisle, self.aisles), *map(self.path_of, listed)]
            entries = "".join(f"<url><loc>{it.replace('&', '&amp;')}</loc></url>" for it in paths)
        return Reply(f"<urlset>{entries}</urlset>", "application/xml")

    def _aisle(self, name):
        paths = {"folders": f"/c/{name}", "flat": f"/{name}"}
        return paths.get(self.urls, f"/index.php?show=list&aisle={name}")

    def _layout(self, title, main, head=""):
        menu = ["/rooms/0", "/rooms/1"] if self.nested else [*map(self._aisle, self.aisles)]
        menu = ["/", "/our-story", "/stockists", *menu]
        menu += ["/cart", "/login", "/account/orders"] * ("actions" in self.traps)
        foot = ["/about", "/contact", "/terms", *["/events/1"] * ("calendar" in self.traps)]
        return (
            f"<html><head><title>{title}</title>{head}</head><body><nav>{_list('menu', menu)}</nav>"
            f"<main><h1>{title}</h1>{main}</main><footer>{_list('foot', foot)}</footer>"
        )

    def _link(self, product, aisle=None, **query):
        url = _with(self.path_of(product, aisle), **query if "tracking" in self.traps else {})
        return f'<a href="{url}">{"<img src=/t.jpg>" * self.pictures}{product.name}</a>'

    def _cards(self, products, aisle=None):
        def card(place, it):
            link = self._link(it, aisle, src=f"{aisle}{place}", utm_source="list")
            buy = f'<a href="/buy/{it.id}">Buy</a><a href="/?add-to-cart={it.id}">Add</a>'
            price = f"<b>£{it.price:.2f}</b> <i>{it.id % 7} left</i>"
            return f'<li class="card">{link} {price}{buy * ("actions" in self.traps)}</li>'

        return f'<ul class="cards">{"".join(card(*it) for it in enumerate(products))}</ul>'

    def _product(self, it):
        own = self.path_of(it)
        main = f'<div><p class="price">£{it.price:.2f}</p><p>Code: <b>K{it.id}Z</b></p></div>'
        if "variants" in self.traps:
            main += _list("options", (_with(own, finish=n) for n in range(3)))
        if "reviews" in self.traps:
            main += f'<a rel="next" href="{_with(own, said=2)}">Next</a>'
            main += f'<a href="{own}/reviews">All reviews</a>' * (self.urls != "script")
        if "tags" in self.traps:
            main += _list("tags", (f"/tag/{it.id * n % 40}" for n in (1, 3)))
        if self.related:
            main += f"<aside>{self._cards(self.products[it.id % 9 :: 9][:3])}</aside>"
        return self._layout(it.name, main, f'<link rel="canonical" href="{own}">' * self.canonical)

    def _list(self, aisle, path, query):
        path, _, in_path = path.partition("/page/")
        offset = int(query.pop("start", 0)) // self.per_page + 1
        number = int(in_path or query.pop("page", 0) or query.pop("nr", 0) or offset)
        query.pop("osCsid", None)
        here = _with(path, **query)
        products = [it for it in self.products if it.aisle == aisle]
        if "dead_links" in self.traps:
            products[3:3] = [Product(9000 + n, f"Gone {9000 + n}x", 1, aisle) for n in range(2)]
        if here != self._aisle(aisle):
            products = random.Random(here).sample(products, len(products) * 2 // 3)
        last = ceil(len(products) / self.per_page)
        shown = products[(min(number, last) - 1) * self.per_page :][: self.per_page]
        main = ""
        if "filters" in self.traps:
            main += _list("sort", (_with(here, sort=it) for it in ("price", "-price", "name")))
            main += _list("facets", (_with(here, **{n: v}) for n in FACETS for v in FACETS[n]))
        if "path_filters" in self.traps and self.urls != "script":
            main += _list("narrow", (f"{path}/{it}" for it in HINTS))
        end = number + 3 if "endless_pages" in self.traps else last
        return self._layout(
            aisle.title(), main + self._cards(shown, aisle) + self._pager(here, number, end)
        )

    def _pager(self, here, number, last):
        def url(n):
            if self.paging == "path" and self.urls != "script":
                return re.sub(r"(?=\?)|$", f"/page/{n}", here, count=1)
            names = {"offset": {"start": (n - 1) * self.per_page}, "odd": {"nr": n}}
            return _with(here, **names.get(self.paging, {"page": n}))

        if self.pager in ("rel", "word"):
            mark = 'rel="next">More' if self.pager == "rel" else ">Next »"
            links = [f'<a href="{url(number + 1)}" {mark}</a>'] * (number < last)
        else:
            shown = [
                n for n in range(1, last + 1) if self.pager == "numbers" or abs(n - number) < 3
            ]
            links = [f'<a href="{url(n)}">{n}</a>' if n != number else str(n) for n in shown]
        return f'<div class="pager">{" ".join(links)}</div>'


def _with(url, **more):
    path, _, query = url.partition("?")
    query = urlencode(dict(parse_qsl(query)) | more)
    return f"{path}?{query}" if query else path


def _list(name, urls):
    links = "".join(f'<li><a href="{url}">Look</a></li>' for url in urls)
    return f'<ul class="{name}">{links}</ul>'
