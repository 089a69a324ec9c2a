"""Pages that differ from the taught one in ways that it did not show."""

import pytest

import scrapy_srv
from tests.fields.sites import PLANTS, framed, item, repeat, teach

MARKED_UP = {
    "Spade": "Spade",
    "<a href=/f>Fork</a>": "Fork",
    "Long <b>steel</b> line": "Long steel line",
    "<em>Big</em><!-- --> pot": "Big pot",
    "Cane <i>(tall)</i>": "Cane (tall)",
}


def packet(content):
    return f"<div class=packet><h1>Kale</h1>{content}<p class=advice>Keep dry</p></div>"


@pytest.mark.parametrize(
    ("around", "each"),
    [
        ("<div class=kit><h3>Kit</h3>{}</div>", "{}<br>"),
        ("<p class=kit><b>Kit:</b><br>{}</p>", "{}<br>"),
        ("<p class=kit><b>Kit:</b> {}</p>", "{}<br>"),
        ("<p class=kit>{}</p>", "<i class=tick></i>{} "),
        ("<p class=kit>{}</p>", "- {}<br>"),
        ("<ul class=kit>{}</ul>", "<li><b>Tool</b> {}</li>"),
        ("<ul class=kit>{}</ul>", "<li>{} <a class=more href=/m>more</a></li>"),
    ],
)
def test_a_list_of_bare_texts_keeps_values_with_markup(around, each):
    taught = ["Garden rake", "Dutch hoe", "Soft twine"]
    model = teach((packet(around.format(repeat(each, taught))), {"kit": taught}))
    page = packet(around.format(repeat(each, MARKED_UP)))
    assert item(model, page) == {"kit": list(MARKED_UP.values())}
    assert item(model, packet("")) == {"kit": []}


@pytest.mark.parametrize(
    "template",
    [
        "<p><b>Needs:</b> {}</p>",
        "<p class=kit>Needs: {}</p>",
        "<p><b>Needs:</b> {}<br><b>Use:</b> Salad</p>",
        "<p class=kit>{} <a class=help href=/h>Why?</a></p>",
        "<table><tr><td>Needs</td><td>{}</td></tr><tr><td>Use</td><td>Salad</td></tr></table>",
    ],
)
def test_a_value_may_gain_markup_and_nothing_stands_in_for_an_empty_one(template):
    model = teach((packet(template.format("Dutch hoe")), {"needs": "Dutch hoe"}))
    for markup, value in (MARKED_UP | {"": None}).items():
        assert item(model, packet(template.format(markup))) == {"needs": value}


def test_a_new_label_ends_the_value_before_it():
    model = teach(("<p><b>Needs:</b> Dutch hoe</p>", {"needs": "Dutch hoe"}))
    assert item(model, "<p><b>Needs:</b> Fork <b>Use:</b> Salad</p>") == {"needs": "Fork"}


def test_a_records_part_may_lose_its_link_and_gain_paragraphs():
    note = "<div class=note><span class=who>{}</span><div class=says>{}</div></div>"
    taught = [{"by": "plot-4", "says": "Came up well"}, {"by": "plot-9", "says": "Slow to start"}]
    rows = [(f"<a href=/u>{r['by']}</a>", f"<p>{r['says']}</p>") for r in taught]
    model = teach((repeat(note, rows), {"notes": taught}))
    page = repeat(note, [("guest", "<p>One.</p><p>Two.</p>"), rows[1]])
    assert item(model, page)["notes"] == [{"by": "guest", "says": "One. Two."}, taught[1]]


def test_another_input_does_not_stand_in():
    model = teach((packet("<input name=sku value=00123>"), {"sku": "00123"}))
    assert item(model, packet("<input name=sku value=00999>")) == {"sku": "00999"}
    assert item(model, packet("<input name=qty value=1>")) == {"sku": None}


@pytest.mark.parametrize(
    ("taught", "label", "tested", "value"),
    [
        ("£2.40", 2.4, "<del>£3.00</del> <ins>£1.50</ins>", 1.5),
        ("£2.40", "£2.40", "<s>£3.00</s> £1.50", "£1.50"),
        ("<s>£3.00</s> £1.50", 3.0, "<s>£9.00</s> £4.50", 9.0),
        ("£2.40", 2.4, "-£5.00", -5.0),
        ("840 views", 840, "1.2k views", 1200),
        ("2.5M views", 2_500_000, "840 views", 840),
        ("18k gold", 18, "9k gold", 9),
        ("2 cups", 2, "1½ cups", 1.5),
        ("1 1/4 cups", 1.25, "1/2 cup", 0.5),
        ("Step 2/10", 2, "Step 3/4", 3),
    ],
)
def test_figures_as_a_reader_takes_them(taught, label, tested, value):
    model = teach((f"<p class=fact>{taught}</p>", {"fact": label}))
    assert item(model, f"<p class=fact>{tested}</p>") == {"fact": value}


@pytest.mark.parametrize(
    ("taught", "label", "tested", "value"),
    [
        ("/p/48213", "48213", "/p/0077", "0077"),
        ("/p/48213", "48213", "/about/us", None),
        ("/p/48213-purple-kale", 48213, "/p/77-dill-2", 77),
        ("/p/kale-48213", 48213, "/p/dill-2-tall-77", 77),
        ("/range/purple-kale.html", "purple-kale", "/range/a-red-dill.html?utm=a.b", "a-red-dill"),
        ("/annuals/kale", "annuals", "/winter%20bulbs/dill", "winter bulbs"),
        ("/view?cat=3&id=A77", "A77", "/view?id=B9&cat=4", "B9"),
        ("/view?cat=3&id=A77", "A77", "/view?cat=4", None),
    ],
)
def test_a_label_that_is_only_in_the_url(taught, label, tested, value):
    site, html = "https://seeds.example", framed(packet(""))
    trained = scrapy_srv.train([{"url": site + taught, "html": html, "fields": {"key": label}}])
    model = scrapy_srv.Model.loads(trained.dumps())
    assert not trained.report.problems
    assert model.extract(html, site + tested).item == {"key": value}


def test_a_title_is_not_taken_from_its_slug():
    example = {"url": "https://seeds.example/dill", "html": packet(""), "fields": {"name": "Dill"}}
    with pytest.raises(scrapy_srv.SrvError, match="not on the page"):
        scrapy_srv.train([example])


def test_a_label_that_is_only_a_class():
    model = teach((packet('<p class="stars Three"></p>'), {"rating": "Three"}))
    assert item(model, packet('<p class="stars Five"></p>')) == {"rating": "Five"}


def test_more_groups_of_facts_do_not_make_a_page_a_listing():
    def page(plant, groups):
        facts = (
            f"<li><b>Height:</b> {plant['height']}</li><li><b>Family:</b> {plant['family']}</li>"
        )
        return f"<div><ul>{facts}</ul>{'<ul><li><b>Award:</b> Gold</li></ul>' * groups}</div>"

    def labels(plant):
        return {name: plant[name] for name in ("height", "family")}

    model = teach((page(PLANTS[0], 0), labels(PLANTS[0])))
    assert item(model, page(PLANTS[1], 3)) == labels(PLANTS[1])
