"""The learners that read a page as a whole, on made-up sites that they were not taught."""

import json
from operator import eq

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scrapy_srv
from scrapy_srv.builtin.recipes.generated import GENERATORS
from scrapy_srv.errors import ModelError
from scrapy_srv.fields.main_text.labels import shares_in
from scrapy_srv.model.model import Model
from scrapy_srv.page import Page
from scrapy_srv.values.matching import overlap, words_of

NEW = range(500, 510)


def pages(generator, seeds, **names):
    """Each keyword is a field, named for the test, and the generated label that it has."""
    made = (GENERATORS[generator](seed) for seed in seeds)
    return [
        page
        | {
            "site": page["url"].split("/")[2],
            "fields": {new: page["fields"].get(old) for new, old in names.items()},
        }
        for page in made
    ]


def trained(examples, **options):
    return Model.loads(scrapy_srv.train(examples, **options).dumps())


def items(model, examples):
    return [model.extract(page["html"], page["url"]).item for page in examples]


def labels(examples):
    return [page["fields"] for page in examples]


def right(model, examples):
    return sum(map(eq, items(model, examples), labels(examples)))


@pytest.fixture(scope="module")
def stories():
    return trained(pages("articles", range(24), story="body"))


@pytest.fixture(scope="module")
def lists():
    others = pages("articles", range(100, 106), goods="products")
    examples = pages("listings", range(36), goods="products", more="next_page")
    return trained(examples + others, layouts=False)


def test_long_labels_teach_the_main_text_with_its_paragraphs(stories):
    new = pages("articles", NEW, story="body")
    assert right(stories, new) >= 9
    assert "lines that trees choose" in stories.rules()
    assert "lines, in article" in stories.explain(new[0]["html"])


def test_the_main_text_has_the_places_of_its_paragraphs(stories):
    [page] = pages("articles", [500], story="body")
    parsed = Page.of(page["html"])
    places = stories.extract(parsed).evidence["story"].position
    assert "\n\n".join(parsed.element_at(own).text for own in places) == page["fields"]["story"]


def test_a_long_label_that_is_not_on_its_page_is_reported():
    examples = pages("articles", range(12), story="body")
    examples[3]["fields"]["story"] = examples[4]["fields"]["story"]
    report = scrapy_srv.train(examples).report
    assert [problem.url for problem in report.problems] == [examples[3]["url"]]
    assert report.fields["story"].found == 11


def test_a_label_that_repeats_on_its_page_is_matched_where_it_runs_on():
    lines = [
        "Tides reach the old mill",
        "Home",
        "Tides reach the old mill",
        "Mill",
        "It rose all night.",
    ]
    shares = shares_in(words_of(" ".join(lines[2:])), [*map(words_of, lines)])
    assert shares.tolist() == [0, 0, 1, 1, 1]


def test_values_in_the_users_own_words_teach_a_kind_of_page():
    def examples(seeds):
        named = {"articles": "reading", "shops": "buying", "listings": "browsing"}
        return [p | {"fields": {"purpose": named[g]}} for g in named for p in pages(g, seeds)]

    model = trained(examples(range(12)))
    assert model.fields["purpose"].form == "choice"
    assert right(model, examples(NEW)) >= 28
    assert "% purpose = 'buying'" in model.rules()
    assert model.extract("<html></html>").item == {"purpose": None}


def test_a_few_values_that_their_pages_show_stay_text():
    examples = pages("shops", range(12))
    for number, page in enumerate(examples):
        colour = ("Teal", "Ochre")[number % 2]
        page["html"] = page["html"].replace("</h1>", f"</h1><p class=colour>{colour}</p>")
        page["fields"] = {"colour": colour}
    assert scrapy_srv.train(examples).fields["colour"].form == "text"


def test_yes_or_no_is_learned_across_sites():
    english = [
        p for p in pages("shops", range(160), available="in_stock") if 'lang="en"' in p["html"]
    ]
    assert right(trained(english[:70]), english[-20:]) >= 18


def test_pages_of_another_kind_get_no_answer():
    others = pages("listings", range(100, 112), name="", price="")
    model = trained(pages("shops", range(12), name="name", price="price") + others)
    assert items(model, pages("listings", NEW)) == [{"name": None, "price": None}] * len(NEW)
    assert sum(bool(item["name"]) for item in items(model, pages("shops", NEW))) >= 8
    assert "another kind" in model.explain(others[0]["html"], others[0]["url"])


def test_records_and_the_next_page_are_found_on_new_sites(lists):
    new = pages("listings", NEW, goods="products", more="next_page")
    pairs = [*zip(items(lists, new), labels(new), strict=True)]
    assert sum(item["goods"] == label["goods"] for item, label in pairs) >= 9
    assert sum(item["more"] == label["more"] for item, label in pairs) >= 9
    assert "% goods.price" in lists.rules()


def test_a_page_with_no_list_has_no_records(lists):
    [page] = pages("articles", [500])
    assert lists.extract(page["html"], page["url"]).item == {"goods": [], "more": None}


def test_a_field_can_be_taken_out(lists):
    assert list(Model.loads(lists.without(["goods"]).dumps()).extract("<p>a</p>").item) == ["more"]


def test_weights_for_other_features_are_refused(stories):
    document = json.loads(stories.dumps())
    document["stages"][-1]["fields"]["story"]["markup"]["weights"].pop()
    with pytest.raises(ModelError, match="damaged"):
        Model.loads(json.dumps(document))


PIECES = "<div>|</div>|<li>|<p>|<a href=?p=2>|</a>|<br>|<h1>|<img>|<pre>|\n|$4|word |</html>"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=40))
def test_any_markup_gives_nested_regions_and_some_answer(stories, lists, pieces):
    page = Page.of("<html>" + "".join(pieces), "http://shop.example/")
    regions = page.blocks.regions
    lines = np.arange(len(page.blocks.lines))
    assert (regions.firsts[regions.parents] <= regions.firsts).all()
    assert (regions.lasts[regions.parents] >= regions.lasts).all()
    assert ((regions.firsts[regions.homes] <= lines) & (lines < regions.lasts[regions.homes])).all()
    text = stories.extract(page, min_confidence=0).item["story"] or ""
    assert overlap(text, page.flow.text) > 0 or not words_of(text)
    assert all(0 <= chance <= 1 for chance in lists.extract(page).confidence.values())
