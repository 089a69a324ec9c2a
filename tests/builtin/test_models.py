import json

import pytest

import scrapy_srv
from scrapy_srv.builtin.recipes.generated import GENERATORS
from scrapy_srv.model.model import BUILTINS, Model

PARAGRAPHS = [
    "The water rose again overnight, and by dawn it had reached the lowest step of the old mill.",
    "Engineers say that the harbour wall, which the winter storms weakened, must be rebuilt soon.",
    "The council will meet on Monday to discuss the cost, and residents are welcome to attend.",
]
STORY = f"""<html><head><title>Tides reach the old mill | Estuary News</title>
    <meta property="article:published_time" content="2024-03-01T09:30:00+01:00"></head><body>
    <nav><a href="/">Home</a> <a href="/sport">Sport</a></nav>
    <article><h1>Tides reach the old mill</h1><p class="byline">By Harbour Desk</p>
    {"".join(f"<p>{text}</p>" for text in PARAGRAPHS)}</article>
    <div class="comments"><h3>Comments</h3><div class="comment">
    <p>I have lived here for forty years, and I have never seen the water as high as this.</p></div>
    </div><footer><p>All rights reserved.</p></footer></body></html>"""
PRODUCT = """<html lang="en-GB"><title>Oak stool | Plain Goods</title><div class="product">
    <h1>Oak stool</h1><p class="price"><del>£60.00</del> <ins>£45.00</ins></p>{}
    <div class="description"><p>A low stool of solid oak, oiled by hand and built to last.</p></div>
    <table><tr><th>Material</th><td>Oak</td></tr><tr><th>Height</th><td>45 cm</td></tr>
    <tr><th>Weight</th><td>3 kg</td></tr></table></div></html>"""
BUY = "<button>Add to basket</button>"


def item(name, html, url="http://site.example/oak-stool"):
    return scrapy_srv.load(f"builtin:{name}").extract(html, url).item


def test_an_article_has_its_body_and_time():
    found = item("article", STORY)
    assert found["body"] == "\n\n".join(PARAGRAPHS)
    assert found["published"] == "2024-03-01T09:30:00+01:00"


def test_a_page_has_its_kind_and_main_text():
    found = item("page", STORY)
    assert found["kind"] == "article"
    assert found["body"].endswith("\n\n".join(PARAGRAPHS))
    assert "Sport" not in found["body"]


def test_a_page_that_is_a_shell_for_scripts_gives_the_text_that_it_hides():
    posts = "".join(f"<div class=post><p>{text * 5}</p></div>" for text in PARAGRAPHS)
    html = f"<title>Tides</title><body><div id=app></div><noscript>{posts}</noscript>"
    assert PARAGRAPHS[1] in item("page", html)["body"]


def test_a_product_on_sale_is_read_whole():
    assert item("product", PRODUCT.format(BUY)) == {
        "name": "Oak stool",
        "price": 45.0,
        "regular_price": 60.0,
        "currency": "GBP",
        "in_stock": True,
        "sku": None,
        "brand": None,
        "description": "A low stool of solid oak, oiled by hand and built to last.",
        "specs": {"Material": "Oak", "Height": "45 cm", "Weight": "3 kg"},
    }


OFFER = {"@type": "Product", "offers": {"availability": "https://schema.org/OutOfStock"}}


@pytest.mark.parametrize(
    "sign",
    [
        "<p>Out of stock</p>",
        "<button disabled>Sold out</button>",
        f'<script type="application/ld+json">{json.dumps(OFFER)}</script>',
    ],
)
def test_a_product_may_be_out_of_stock(sign):
    assert item("product", PRODUCT.format(sign))["in_stock"] is False


def test_a_shops_list_is_records_and_no_product():
    for page in map(GENERATORS["listings"], range(900, 906)):
        wanted = {name: page["fields"][name] for name in ("products", "next_page")}
        assert item("listing", page["html"], page["url"]) == wanted
        assert not any(item("product", page["html"], page["url"]).values())


@pytest.mark.parametrize(
    ("generator", "kind", "model"),
    [
        ("articles", "article", "article"),
        ("shops", "product", "product"),
        ("listings", "collection", "listing"),
    ],
)
def test_auto_gives_the_kind_and_the_fields_of_its_model(generator, kind, model):
    page = GENERATORS[generator](901)
    source = page["html"], page["url"]
    assert item("auto", *source) == {"kind": kind, **item(model, *source)}


def test_auto_names_the_other_models_and_has_all_their_fields():
    auto = scrapy_srv.load("builtin:auto")
    others = [scrapy_srv.load(f"builtin:{name}") for name in BUILTINS if name != "auto"]
    assert auto.fields == {name: spec for own in others for name, spec in own.fields.items()}
    assert len(auto.dumps()) < 10_000


@pytest.mark.parametrize("base", ["product", "auto"])
def test_own_labels_correct_one_field_and_add_another(base):
    def page(name, code, shelf):
        extra = f"{BUY}<p class=ref>{code}</p><p class=shelf>{shelf}</p>"
        return PRODUCT.format(extra).replace("Oak stool", name)

    rows = [
        ("Pine bench", "north", "A4"),
        ("Ash table", "south", "B7"),
        ("Elm chair", "west", "C2"),
    ]
    examples = [
        {
            "url": f"http://site.example/{n}",
            "html": page(*row),
            "fields": {"sku": row[1], "shelf": row[2]},
        }
        for n, row in enumerate(rows[:2])
    ]
    model = Model.loads(scrapy_srv.train(examples, base=f"builtin:{base}").dumps())
    found = model.extract(page(*rows[2]), "http://site.example/oak-stool").item
    assert found == item(base, page(*rows[2])) | {"sku": "west", "shelf": "C2"}
    assert found["price"] == 45


@pytest.mark.parametrize(
    ("byline", "name"),
    [
        ("{} 기자", "한지우"),
        ("记者 {}", "周晓明"),
        ("Door {}", "Femke Smit"),
        ("Автор: {}", "Анна Орлова"),
    ],
)
def test_a_byline_in_another_language_gives_the_name_alone(byline, name):
    html = STORY.replace("By Harbour Desk", byline.format(name))
    assert scrapy_srv.load("builtin:article").extract(html).item["authors"] == [name]


@pytest.mark.parametrize("heading", ["You may also like", "Related products", "Similar items"])
def test_a_suggestions_price_is_not_that_of_a_sold_out_product(heading):
    html = f"""<div class="product"><h1>Oak stool</h1><p>Sold out</p><p>{"Sturdy. " * 20}</p></div>
        <div><h2>{heading}</h2><div><b>Pine bench</b> <span class=price>£45</span></div></div>"""
    assert scrapy_srv.load("builtin:product").extract(html).item["price"] is None


@pytest.mark.parametrize("cards", [0, 3])
def test_a_bare_product_among_menus_and_cards_is_a_product(cards):
    menu = "".join(f'<li><a href="/c/{n}">Room {n}</a></li>' for n in range(15))
    card = '<li><a href="/index.php?id={0}">Pine shelf</a> <b>£{0}.50</b></li>'
    html = f"""<title>Oak stool</title><nav><ul>{menu}</ul></nav><main><h1>Oak stool</h1>
        <div><p class="price">£22.47</p><p>Code: <b>K5Z</b></p></div>
        <aside><ul>{"".join(map(card.format, range(1, cards + 1)))}</ul></aside></main>"""
    found = item("auto", html, "http://site.example/index.php?id=9")
    assert (found["kind"], found["price"]) == ("product", 22.47)
