"""Lists of which only the first few are labelled, and parts that records share."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fields.sites import PLANTS, item, repeat, teach

NAMES = [plant["name"] for plant in PLANTS]
ROWS = [(plant["name"], plant["height"]) for plant in PLANTS]
RECORDS = [{"name": name, "height": height} for name, height in ROWS]
CARD = "<div class=card><h3>{}</h3><i>{}</i></div>"

LISTINGS = {
    "cards": repeat(CARD, ROWS),
    "grid": repeat("<div class=row>{}</div>", [repeat(CARD, ROWS[n : n + 3]) for n in (0, 3, 6)]),
    "table": f"<table><tr><td>Name<td>Height{repeat('<tr><td>{}<td>{}', ROWS)}</table>",
    "siblings": f"<dl>{repeat('<dt>{}</dt><dd>{}</dd>', ROWS)}</dl>",
    "classes by chance": repeat(
        "<div class='card plant {}'><h3>{}</h3><i>{}</i></div>",
        [("new" if n < 4 else "old", *row) for n, row in enumerate(ROWS)],
    ),
    "data": f"<script>s = {json.dumps({'plants': RECORDS})}</script>",
}


@pytest.mark.parametrize("labelled", [2, 3])
@pytest.mark.parametrize("listing", LISTINGS)
def test_the_first_records_stand_for_all(listing, labelled):
    model = teach((LISTINGS[listing], {"plants": RECORDS[:labelled]}))
    assert item(model, LISTINGS[listing]) == {"plants": RECORDS}
    assert not model.report.problems


@pytest.mark.parametrize("listing", ["cards", "table", "data"])
def test_one_record_stands_for_all(listing):
    assert item(teach((LISTINGS[listing], {"a": RECORDS[:1]})), LISTINGS[listing]) == {"a": RECORDS}


@settings(max_examples=12)
@given(st.integers(2, 5), st.sampled_from(["<li>{}</li>", "{}<br>", "<p><a href=/p>{}</a></p>"]))
def test_the_first_values_stand_for_all(labelled, row):
    page = f"<ul class=range>{repeat(row, NAMES)}</ul>"
    assert item(teach((page, {"names": NAMES[:labelled]})), page) == {"names": NAMES}


@pytest.mark.parametrize(
    "page",
    [
        "<h2>Top three</h2><div>{}</div><h2>The others</h2><div>{}</div>",
        "<h2>Top three</h2>{}<h2>The others</h2>{}",
        "<div class=top>{}</div><div class=rest>{}</div>",
    ],
)
def test_a_list_that_the_page_bounds_stays_bounded(page):
    def filled(rows):
        return page.format(repeat(CARD, rows[:3]), repeat(CARD, rows[3:]))

    model = teach((filled(ROWS), {"top": RECORDS[:3]}))
    assert item(model, filled(ROWS[::-1])) == {"top": RECORDS[::-1][:3]}


def records(*rows):
    return {"jobs": [dict(zip(("month", "job", "bed"), row, strict=True)) for row in rows]}


def table(*rows, head="<tr><th>Month<th>Job<th>Bed"):
    return f"<table>{head}{repeat('<tr>{}', rows)}</table>"


@pytest.mark.parametrize("head", ["<tr><th>Month<th>Job<th>Bed", ""])
def test_a_cell_belongs_to_every_row_and_column_that_it_spans(head):
    taught = ("May", "Sow", "North"), ("June", "Thin", "South")
    model = teach(
        (table(*("<td>{}<td>{}<td>{}".format(*r) for r in taught), head=head), records(*taught))
    )
    page = table(
        "<td rowspan=2>July<td>Water<td>East",
        "<td>Weed<td rowspan=2>West",
        "<td>August<td>Pick",
        "<td>October<td colspan=2>Rest",
        "<td colspan=3>Nothing more",
        head=head,
    )
    assert item(model, page) == records(
        ("July", "Water", "East"),
        ("July", "Weed", "West"),
        ("August", "Pick", "West"),
        ("October", "Rest", "Rest"),
    )


def test_a_spanning_cell_may_be_taught():
    page = table("<td rowspan=2>{}<td>Sow<td>North", "<td>Thin<td>South", "<td>{}<td>Hoe<td>East")

    def jobs(one, other):
        return records((one, "Sow", "North"), (one, "Thin", "South"), (other, "Hoe", "East"))

    model = teach((page.format("May", "June"), jobs("May", "June")))
    assert item(model, page.format("July", "March")) == jobs("July", "March")


GROUPS = {
    "headings": ("<h2>{}</h2><ul>{}</ul>", "<li><b>{}</b> <i>{}</i></li>", "{}"),
    "sections": ("<section><h2>{}</h2>{}</section>", "<p><b>{}</b> <i>{}</i></p>", "{}"),
    "rows": (
        "<tr><th colspan=2>{}</th></tr>{}",
        "<tr><td>{}</td><td>{}</td></tr>",
        "<table>{}</table>",
    ),
}


@pytest.mark.parametrize("labelled", [2, 3, 4])
@pytest.mark.parametrize("style", GROUPS)
def test_a_heading_belongs_to_the_records_under_it(style, labelled):
    def page(months):
        group, row, outer = GROUPS[style]
        return outer.format("".join(group.format(m, repeat(row, own)) for m, own in months.items()))

    def jobs(months):
        return records(*((month, *job) for month, own in months.items() for job in own))

    taught = {
        "May": [("Sow", "North"), ("Thin", "South")],
        "June": [("Hoe", "East"), ("Tie", "West")],
    }
    other = {"July": [("Pick", "Top")], "March": [("Dig", "Low"), ("Rake", "Far"), ("Mow", "Near")]}
    model = teach((page(taught), {"jobs": jobs(taught)["jobs"][:labelled]}))
    assert item(model, page(other)) == jobs(other)


def test_a_table_s_columns_may_be_records():
    taught = table("<td>May<td>June", "<td>Sow<td>Thin", "<td>North<td>South", head="")
    model = teach((taught, records(("May", "Sow", "North"), ("June", "Thin", "South"))))
    page = table(
        "<td colspan=2>July<td>March", "<td>Tie<td>Mow<td>Dig", "<td>Top<td>Low<td>Far", head=""
    )
    assert item(model, page) == records(
        ("July", "Tie", "Top"), ("July", "Mow", "Low"), ("March", "Dig", "Far")
    )
