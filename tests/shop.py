"""A small shop's pages, and a spider's callback for them."""

import random
from datetime import date, timedelta

STUFFS = "Oak Steel Brass Linen Walnut Copper Glass Wool Marble Cedar Clay Birch".split()
THINGS = "lamp stool chair table shelf mirror vase rug bench clock".split()
MAKERS = ["Acme Works", "Norden Home", "Halvor Studio", "Pine Brothers", "Luma Design"]
MENU = "".join(f'<a href="/{it}">{it}</a> ' for it in "home new help about basket".split())


def product(number):
    dice = random.Random(number)
    return {
        "name": f"{STUFFS[number % 12]} {THINGS[number % 10]} no. {number + 100}",
        "price": dice.randrange(200, 30_000) / 10,
        "maker": dice.choice(MAKERS),
        "added": date(2024, 1, 13) + timedelta(number * 17),
        "tags": dice.sample(["indoor", "garden", "gift", "handmade", "kitchen", "office"], 3),
        "code": f"EAN-{dice.randrange(10**6, 10**7)}" if number % 4 else None,
    }


def page(number, **changes):
    it = product(number) | changes
    code = f"<tr><th>Code</th><td class=code>{it['code']}</td></tr>" if it["code"] else ""
    return (
        f"<html><title>{it['name']} | Shop</title><nav>{MENU}</nav><main>"
        f"<h1 class=name>{it['name']}</h1><p class=price>\n  ${it['price']:,.2f}\n</p><table>"
        f"<tr><th>Maker</th><td class=maker>{it['maker']}</td></tr>"
        f"<tr><th>Added</th><td class=added>{it['added']:%d %B %Y}</td></tr>{code}</table>"
        f"<ul class=tags>{''.join(f'<li>{tag}</li>' for tag in it['tags'])}</ul>"
        f'<a class=manual href="/manuals/{number}.pdf">Manual</a></main></html>'
    )


def renamed(number, render=page, **changes):
    return render(number, **changes).replace("class=", "class=new-")


def listing(number):
    cards = "".join(
        f"<li class=card><h3 class=name>{it['name']}</h3><b class=price>${it['price']:.2f}</b></li>"
        for it in map(product, range(5 * number, 5 * number + 5))
    )
    heading = f"<h1 class=aisle>Aisle {STUFFS[number]}s</h1>"
    return f"<html><title>Page {number}</title><nav>{MENU}</nav>{heading}<ul>{cards}</ul></html>"


def parse(response):
    fields = {name: response.css(f".{name}::text").get() for name in ("name", "maker", "code")}
    return [{"url": response.url, **fields}]


def without_meta(done):
    items = ({name: it[name] for name in it if name != "srv_meta"} for it in done.items)
    return sorted(items, key=lambda item: (item["url"], str(item.get("name"))))
