"""Shops on which another place repeats a value by chance, as a total does while delivery is free.

Real sites do this too seldom, in a few saved pages, to show which place is the one that is meant.
"""

from random import Random

from scrapy_srv.schema.files import RawExample

PAGES = 8
"""Of each site. Pages with consecutive seeds are of one site."""

_KINDS = "Linen Steel Cedar Slate Amber Wicker Marble Canvas".split()
_THINGS = "apron kettle bench vase basket mirror ladder blanket".split()
_BOXES = ("Often bought together", "Recently viewed", "Complete the set", "In your bundle")
_SUMS = ("Total", "You pay", "With delivery", "Subtotal", "Order value")
_FORMER = ("List price", "Usually", "Other shops")


def example(seed: int) -> RawExample:
    number, page = seed // PAGES, Random(seed)
    site = Random(f"site {number}")
    name = f"{page.choice(_KINDS)} {page.choice(_THINGS)}"
    price = page.randrange(500, 9000) / 100

    def usually(value: object, otherwise: object) -> object:
        return value if page.random() < 0.7 else otherwise

    def place(text: object, tags: str, *names: str) -> str:
        tag, own = site.choice(tags.split()), site.choice(["", *names])
        attribute = site.choice(["class", "class", "id", "itemprop"])
        return f"<{tag}{f' {attribute}={own}' * bool(own)}>{text}</{tag}>"

    def row(caption: str, value: str) -> str:
        shape = site.choice(
            ["<p>{}: {}</p>", "<dl><dt>{}</dt><dd>{}</dd></dl>", "<div>{} {}</div>"]
        )
        return shape.format(caption, value)

    own_price = place(f"${price:.2f}", "span b", "price", "amount", "now")
    total = place(f"${usually(price, price + 4.5):.2f}", "span b", "total", "amount", "sum")
    former = place(f"${usually(price, price + 10):.2f}", "span", "list", "compare")
    other = usually(name, f"{page.choice(_KINDS)} cloth")
    link = site.choice(["<a href=/p/1>{}</a>", "<a class=item href=/p/1>{}</a>", "<b>{}</b>"])
    repeats = [
        row(site.choice(_SUMS), total),
        row(site.choice(_FORMER), former),
        f"<div id=more><h3>{site.choice(_BOXES)}</h3>{link.format(other)}</div>",
    ]
    content = [
        f"<div>{place(name, 'h1 h1 h2 b span', 'title', 'heading')}</div>",
        row("Price", own_price) if site.random() < 0.5 else f"<p>{own_price}</p>",
        *(own for own in repeats if site.random() < 0.7),
    ]
    if site.random() < 0.3:
        content.insert(1, content.pop())
    title = site.choice([f"{usually(name, f'Cheap {name.lower()}s')} - Shop", "Shop"])
    html = (
        f"<html><head><title>{title}</title></head><body><nav><a href=/>Home</a></nav>"
        f"<main>{''.join(content)}</main><footer>Terms</footer></body></html>"
    )
    host = f"shop{number}.example"
    fields = {
        site.choice(["name", "title", "product"]): name,
        site.choice(["price", "cost"]): price,
    }
    return {"url": f"https://{host}/{seed}", "site": host, "html": html, "fields": fields}
