"""Lists and records."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fields.sites import framed, item, repeat, teach


def months(values, others=("Compost", "Labels")):
    return (
        f"<h2>Sow in</h2><ul>{repeat('<li>{}</li>', values)}</ul>"
        f"<h2>You need</h2><ul>{repeat('<li>{}</li>', others)}</ul>"
    )


@pytest.fixture(scope="module")
def month_model():
    return teach((months(["March", "April"]), {"months": ["March", "April"]}))


@settings(max_examples=30)
@given(st.lists(st.sampled_from(["May", "June", "Late July"]), min_size=1, max_size=30))
def test_a_list_keeps_order_and_repeats_at_any_length(month_model, values):
    assert item(month_model, months(values)) == {"months": values}


def test_an_absent_list_is_empty_and_its_neighbour_does_not_stand_in(month_model):
    page = "<h2>You need</h2><ul><li>Twine</li><li>Canes</li></ul>"
    assert item(month_model, page) == {"months": []}


def test_a_list_of_lines():
    model = teach(("<p class=kit>Rake<br>Hoe <i>(small)</i></p>", {"kit": ["Rake", "Hoe (small)"]}))
    page = "<p class=kit>Spade <i>(long)</i><br>Fork<br>Line</p>"
    assert item(model, page) == {"kit": ["Spade (long)", "Fork", "Line"]}


@pytest.mark.parametrize("joint", [", ", " | ", "; "])
def test_a_list_within_one_text_node(joint):
    template = "<p class=tags>Tags: {}</p>"
    taught, tested = ["herb", "full sun", "annual"], ["shade", "hardy perennial", "bulb", "blue"]
    model = teach((template.format(joint.join(taught)), {"tags": taught}))
    assert item(model, template.format(joint.join(tested))) == {"tags": tested}
    assert item(model, template.format("fern")) == {"tags": ["fern"]}


def test_numbers_before_the_steps_are_left_out():
    def steps(values):
        return repeat("<p class=step>{}. {}</p>", list(enumerate(values, 1)))

    taught, tested = ["Fill a tray", "Sow thinly"], ["Soak", "Wait 2. Then drain", "Sow"]
    assert item(teach((steps(taught), {"steps": taught})), steps(tested)) == {"steps": tested}


def records(rows):
    return [{"plot": plot, "crop": crop, "kilos": kilos} for plot, crop, kilos in rows]


def as_cards(rows):
    def card(plot, crop, kilos):
        parts = [(plot, "<h3>{}</h3>"), (crop, "<i>{}</i>"), (kilos, "<p>Weight: <b>{} kg</b></p>")]
        return f"<div class=yield>{''.join(t.format(v) for v, t in parts if v)}</div>"

    return "".join(card(*row) for row in rows)


def as_table(rows):
    cells = [tuple(value or "" for value in row) for row in rows]
    body = repeat("<tr><td>{}</td><td>{}</td><td>{}</td></tr>", cells)
    return f"<table><tr><th>Plot</th><th>Crop</th><th>Kilos</th></tr>{body}</table>"


def as_siblings(rows):
    return as_cards(rows).replace("<div class=yield>", "").replace("</div>", "")


def as_json(rows):
    things = [
        {"@type": "Offer", "sku": plot, "item": {"@type": "Thing", "name": crop}, "weight": kilos}
        for plot, crop, kilos in rows
    ]
    script = json.dumps({"@type": "Product", "offers": things})
    return framed("<h1>Yields</h1>", f'<script type="application/ld+json">{script}</script>')


TAUGHT = [("North", "Leek", 12), ("South", "Kale", 31)]


@pytest.mark.parametrize("layout", [as_cards, as_table, as_siblings, as_json])
def test_records_stay_aligned_when_parts_are_missing(layout):
    tested = [("East", "Beet", 7), ("West", None, 44), ("Pond", "Cress", None), ("Top", "Pea", 7)]
    model = teach((layout(TAUGHT), {"yields": records(TAUGHT)}))
    assert item(model, layout(tested)) == {"yields": records(tested)}


@pytest.mark.parametrize("layout", [as_cards, as_table, as_json])
def test_a_record_may_lack_its_first_part(layout):
    tested = [("East", "Beet", None), (None, None, 44), (None, "Cress", 2)]
    model = teach((layout(TAUGHT), {"yields": records(TAUGHT)}))
    assert item(model, layout(tested)) == {"yields": records(tested)}


def test_one_taught_record_is_enough():
    model = teach((as_cards(TAUGHT[:1]), {"yields": records(TAUGHT[:1])}))
    tested = [("East", "Beet", 7), ("West", "Chard", 44)]
    assert item(model, as_cards(tested)) == {"yields": records(tested)}


def test_replies_nested_deeper_than_any_taught_one_are_found():
    post = "<div class=post><b class=who>{}</b><p class=says>{}</p>{}</div>"
    taught = [{"who": "plot-4", "says": "Slugs again"}, {"who": "plot-9", "says": "Try grit"}]
    model = teach((repeat(post, [(*p.values(), "") for p in taught]), {"posts": taught}))
    page = post.format("plot-1", "Frost due", post.format("plot-2", "Use fleece", ""))
    assert item(model, page)["posts"] == [
        {"who": "plot-1", "says": "Frost due"},
        {"who": "plot-2", "says": "Use fleece"},
    ]
