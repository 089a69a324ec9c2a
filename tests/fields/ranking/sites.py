"""Small generated sites. Each has a template of its own, and its pages differ in their values."""

import json
import random

from scrapy_srv.schema.spec import Example, FieldSpec

MONTHS = "January February March April May June July August September October November December"
SPECS = {
    "name": FieldSpec("name"),
    "price": FieldSpec("price", form="number"),
    "added": FieldSpec("added", form="date"),
    "code": FieldSpec("code"),
    "parts": FieldSpec("parts", "many"),
    "manual": FieldSpec("manual", form="url"),
}


def word(rng):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))


def words(rng, count):
    return " ".join(word(rng) for _ in range(count))


def shop_page(site, number=0, parts=None, with_price=True):
    style, rng = random.Random(site), random.Random(f"{site}/{number}")
    name, code = words(rng, 2).title(), f"{word(rng)[:2].upper()}-{rng.randrange(10**4, 10**5)}"
    price = rng.randrange(500, 90_000) / 100
    day, month, year = rng.randrange(1, 29), rng.randrange(1, 13), rng.randrange(2015, 2025)
    if parts is None:
        parts = [f"{rng.randrange(2, 9)} {words(rng, 2)}" for _ in range(rng.randrange(3, 7))]
    url, manual = f"http://shop{site}.example/item", f"/files/{word(rng)}.pdf"
    money = style.choice([lambda n: f"${n:.2f}", lambda n: f"{n:.2f} €".replace(".", ",")])
    month_name = MONTHS.split()[month - 1]
    added = style.choice([f"{day} {month_name} {year}", f"{month_name} {day}, {year}"])
    tag, item = style.choice(["div", "p", "section"]), style.choice(["li", "p"])
    rows = [
        f'<{tag} class="{word(style)} price">{money(price)}</{tag}>' * with_price,
        f'<{tag} class="{word(style)}">Was <del>{money(price + 20)}</del></{tag}>',
        f"<{tag}>{style.choice(['Item code', 'Our code'])}: {code} in stock</{tag}>",
        f'<{tag} class="{word(style)}">Added {added}</{tag}>',
        f'<{tag}><a class="manual" href="{manual}">Manual</a></{tag}>',
    ]
    style.shuffle(rows)
    data = json.dumps({"@type": "Product", "name": name})
    menu = "".join(f'<li><a href="/{n}">{word(style)}</a></li>' for n in range(4))
    html = f"""<html><head><title>{name} | Shop {site}</title>
        {f'<script type="application/ld+json">{data}</script>' * (site % 2)}</head><body>
        <ul class="menu">{menu}</ul>
        <div class="product {word(style)}"><h1>{name}</h1>{"".join(rows)}<h2>In the box</h2>
        <div class="parts-{word(style)}">{"".join(f"<{item}>{p}</{item}>" for p in parts)}</div>
        <p class="about">{words(rng, 12)}.</p></div>
        <div class="more"><a href="/x">{words(rng, 2).title()} <b>{money(price / 3)}</b></a></div>
        <footer>Terms of 1 May 2012</footer></body></html>"""
    labels = {
        "name": name,
        "price": price if with_price else None,
        "added": f"{year}-{month:02}-{day:02}",
        "code": code,
        "parts": parts,
        "manual": f"http://shop{site}.example{manual}",
    }
    return Example(url, html, f"shop{site}.example", labels)


def notice(number):
    """Running text from one source, where only the words around a value mark it."""
    rng = random.Random(number)
    host, room = words(rng, 2).title(), f"{word(rng).title()} Hall {rng.randrange(100, 999)}"
    sentences = [
        f"The talk is {rng.choice(['hosted', 'chaired'])} by {host} this term.",
        f"We {rng.choice(['meet', 'gather'])} in {room} as usual.",
        f"Thanks go to {words(rng, 2).title()} for the poster.",
        *(words(rng, 9).capitalize() + "." for _ in range(4)),
    ]
    rng.shuffle(sentences)
    labels = {"host": host, "room": room}
    return Example(f"http://board.example/{number}", " ".join(sentences), "board.example", labels)
