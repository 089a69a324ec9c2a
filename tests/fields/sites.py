"""A small seed merchant's site, as templates that tests fill in."""

import scrapy_srv

URL = "https://seeds.example/range/"

PLANTS = [
    {"name": "Purple basil", "price": "£2.40", "height": "45 cm", "family": "Mint"},
    {"name": "Giant sunflower", "price": "£3.15", "height": "280 cm", "family": "Daisy"},
    {"name": "Sweet pea", "price": "£1.95", "height": "180 cm", "family": "Legume"},
    {"name": "Black tomato", "price": "£4.50", "height": "150 cm", "family": "Nightshade"},
    {"name": "Wild rocket", "price": "£1.20", "height": "30 cm", "family": "Cabbage"},
    {"name": "Dwarf marigold", "price": "£2.05", "height": "25 cm", "family": "Daisy"},
    {"name": "Runner bean", "price": "£3.60", "height": "300 cm", "family": "Legume"},
    {"name": "Lemon thyme", "price": "£2.75", "height": "20 cm", "family": "Mint"},
]


def framed(content, head="", title="Seed Store", lang="en"):
    return (
        f'<html lang="{lang}"><head><title>{title}</title>{head}</head><body>'
        '<div class="masthead"><a class="brand" href="/">Seed Store</a>'
        '<ul class="menu"><li><a href="/herbs">Herbs</a></li><li><a href="/bulbs">Bulbs</a></li>'
        '</ul><span class="basket">£0.00</span></div>'
        f'<div id="content">{content}</div>'
        '<div class="colophon"><p class="postage">Postage £1.50</p></div></body></html>'
    )


def repeat(template, rows):
    return "".join(
        template.format(*r) if isinstance(r, tuple) else template.format(r) for r in rows
    )


def plant_page(plant, rows=None):
    rows = rows or [("Height", plant["height"]), ("Sowing", "Spring"), ("Family", plant["family"])]
    return framed(
        f'<div class="packet"><h1 class="variety">{plant["name"]}</h1>'
        f'<span class="cost">{plant["price"]}</span>'
        f'<table class="facts">{repeat("<tr><th>{}</th><td>{}</td></tr>", rows)}</table>'
        '<p class="advice">Germination takes a fortnight. Sow seeds thinly in compost.</p></div>',
        title=f"{plant['name']} | Seed Store",
    )


def redesigned_plant_page(plant, shop="Seed Store"):
    return (
        f"<html><head><title>{plant['name']} - {shop}</title></head><body>"
        '<nav class="top"><a href="/">Home</a> <a href="/offers">Offers from £0.99</a></nav>'
        f'<main><section class="hero"><h1>{plant["name"]}</h1>'
        f'<p class="product-price">{plant["price"]}</p></section>'
        f"<dl><dt>Family:</dt><dd>{plant['family']}</dd><dt>Sowing:</dt><dd>Spring</dd>"
        f"<dt>Height:</dt><dd>{plant['height']}</dd></dl>"
        "<p>Germination takes a fortnight. Sow seeds thinly in compost.</p></main></body></html>"
    )


def plant_examples(count):
    return [
        {"url": f"{URL}{n}", "html": plant_page(plant), "fields": plant}
        for n, plant in enumerate(PLANTS[:count])
    ]


def teach(*pages, **options):
    """A model from pairs of a page's content, or a whole page, and its labels."""
    examples = [
        {"url": f"{URL}{n}", "html": whole(html), "fields": fields}
        for n, (html, fields) in enumerate(pages)
    ]
    return scrapy_srv.Model.loads(scrapy_srv.train(examples, **options).dumps())


def whole(html):
    return html if html.startswith("<html") else framed(html)


def item(model, html):
    return model.extract(whole(html), url=f"{URL}new").item
