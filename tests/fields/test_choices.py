"""Yes or no, and choices."""

import json

import pytest

import scrapy_srv
from scrapy_srv.errors import TrainingError
from scrapy_srv.schema.files import read_examples
from tests.fields.sites import PLANTS, URL, framed, item, redesigned_plant_page, repeat, teach


def packet(number, markup):
    plant = PLANTS[number]
    return f"<h1 class=variety>{plant['name']}</h1><b class=cost>{plant['price']}</b>{markup}"


def declared(term):
    offer = {"@type": "Offer", "availability": f"https://schema.org/{term}"}
    product = {"@type": "Product", "offers": offer}
    return f"<script type=application/ld+json>{json.dumps(product)}</script>"


SIGNS = {
    "words": ("<p class=note>Ships in 2 days</p>", "<p class=note>Sold out</p>"),
    "a row": ("<dl><dt>Ready</dt><dd>Yes</dd></dl>", "<dl><dt>Ready</dt><dd>No</dd></dl>"),
    "a class": ("<i class='dot green'></i>", "<i class='dot red'></i>"),
    "an attribute": ("<form data-ok=1></form>", "<form data-ok=0></form>"),
    "a disabled button": ("<button>Buy</button>", "<button disabled>Buy</button>"),
    "an element that is there": ("<button class=buy>Buy</button>", ""),
    "an element that is not": ("", "<span class=ribbon>Gone</span>"),
    "JSON-LD": (declared("InStock"), declared("OutOfStock")),
    "data": tuple(f"<script>s = {{item: {{live: {own}}}}}</script>" for own in ("true", "false")),
}


@pytest.mark.parametrize("pages", [2, 3])
@pytest.mark.parametrize("sign", SIGNS)
def test_yes_or_no_is_read_from(sign, pages):
    yes, no = SIGNS[sign]
    model = teach(*((packet(n, (yes, no)[n % 2]), {"sold": n % 2 == 0}) for n in range(pages)))
    assert item(model, packet(5, yes))["sold"] is True
    assert item(model, packet(6, no))["sold"] is False


def stock(number, words):
    return packet(number, f"<p class=stock>{words}</p>")


@pytest.fixture(scope="module")
def stock_model():
    pages = [(0, "In stock (12 left)", True), (1, "Sold out", False), (2, "In stock", True)]
    return teach(*((stock(n, words), PLANTS[n] | {"in_stock": own}) for n, words, own in pages))


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("In stock (3 left)", True),
        ("IN STOCK.", True),
        ("Sold out - back in May", False),
        ("Not in stock", None),
        ("Ask in store", None),
        ("Sold out, in stock soon", False),
        ("In stock; sold out", None),
    ],
)
def test_only_taught_words_give_a_value(stock_model, words, value):
    assert item(stock_model, stock(4, words))["in_stock"] is value


def test_taught_words_are_found_after_a_redesign():
    def page(number, words):
        plant = PLANTS[number]
        facts = f"<p>Height: {plant['height']}</p><p>Family: {plant['family']}</p>"
        return stock(number, words) + facts

    pages = [(0, "In stock", True), (1, "Sold out", False), (2, "In stock", True)]
    model = teach(*((page(n, words), PLANTS[n] | {"in_stock": own}) for n, words, own in pages))
    new = redesigned_plant_page(PLANTS[5]).replace("<dl>", "<em>Sold out</em><dl>")
    assert item(model, new)["in_stock"] is False


def test_a_missing_badge_means_nothing_on_a_page_whose_classes_are_all_new():
    model = teach((packet(0, "<i class=eco></i>"), {"eco": True}), (packet(1, ""), {"eco": False}))
    renamed = (
        framed(packet(2, "<i class=eco></i>")).replace("class=", "class=x").replace('x"', '"x')
    )
    assert item(model, renamed) == {"eco": None}


def test_one_label_is_enough_only_where_a_place_has_the_field_s_name():
    model = teach((stock(0, "In stock"), {"in_stock": True}))
    assert item(model, stock(1, "In stock")) == {"in_stock": True}
    assert item(model, stock(1, "Sold out")) == {"in_stock": None}
    with pytest.raises(TrainingError, match="another value"):
        teach((stock(0, "In stock"), {"organic": True}))


def test_a_choice_is_inferred_from_few_repeated_labels_that_are_on_no_page():
    grades = [("A", "mint"), ("B", "used"), ("C", "poor")] * 2
    pages = [(packet(n, f"<p>Grade {g}</p>"), {"state": own}) for n, (g, own) in enumerate(grades)]
    model = teach(*pages)
    assert model.fields["state"].form == "choice"
    assert item(model, packet(7, "<p>Grade B</p>")) == {"state": "used"}
    assert item(model, packet(7, "<p>Grade Z</p>")) == {"state": None}


@pytest.mark.parametrize(
    "sign", ["words", "a class", "an element that is not", "a disabled button"]
)
def test_a_record_s_part_may_be_a_yes_or_no(sign):
    def cards(*rows):
        filled = [(name, SIGNS[sign][not sold]) for name, sold in rows]
        page = repeat("<div class=card><h3>{}</h3>{}</div>", filled)
        return page, {"plants": [{"name": name, "sold": sold} for name, sold in rows]}

    model = teach(cards(("Basil", True), ("Dill", False), ("Pea", True)))
    page, wanted = cards(("Bean", False), ("Leek", False), ("Kale", True), ("Chard", False))
    assert item(model, page) == wanted


def test_a_spreadsheet_s_truth_values_and_tables_are_labels(tmp_path):
    rows = ["url,path,in_stock,facts"]
    for n, (words, cell) in enumerate([("In stock", "TRUE"), ("Sold out", "FALSE")]):
        facts = f"<dl><dt>Height</dt><dd>{n + 1}0 cm</dd></dl>"
        (tmp_path / f"{n}.html").write_text(framed(stock(n, words) + facts))
        rows.append(f'{URL}{n},{n}.html,{cell},"{{""Height"": ""{n + 1}0 cm""}}"')
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    model = scrapy_srv.train(read_examples(tmp_path / "labels.csv"))
    page = stock(3, "Sold out") + "<dl><dt>Depth</dt><dd>2 cm</dd></dl>"
    assert item(model, page) == {"in_stock": False, "facts": {"Depth": "2 cm"}}


def test_a_choice_may_be_taught_on_two_layouts():
    def new(number, words):
        return redesigned_plant_page(PLANTS[number]).replace(
            "<dl>", f"<em class=sold-note>{words}</em><dl>"
        )

    pages = stock(0, "In stock"), stock(1, "Sold out"), new(2, "Ready"), new(3, "Gone")
    model = teach(*((page, {"sold": n % 2 == 0}) for n, page in enumerate(pages)))
    assert item(model, stock(4, "Sold out")) == {"sold": False}
    assert item(model, new(5, "Ready")) == {"sold": True}


def test_one_label_is_enough_where_only_one_value_of_the_data_is_that_label():
    page = "<script>s = {{item: {{live: {}, gift: false}}}}</script>"
    assert item(teach((page.format("true"), {"sold": True})), page.format("false")) == {
        "sold": False
    }
