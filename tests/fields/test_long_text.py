"""Paragraphs, Markdown, HTML, and tables of names and values."""

import json

import pytest

from tests.fields.sites import PLANTS, item, plant_page, redesigned_plant_page, repeat, teach


def about(markup):
    return f"<h1>Basil</h1><div class=about>{markup}</div><p class=terms>No returns.</p>"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>Tall.</p><p>Very <b>tall</b>.</p><p hidden>No.</p>", "Tall.\n\nVery tall."),
        ("Tall.<br><br>Sow deep,<br>then water.", "Tall.\n\nSow deep,\nthen water."),
        ("<p>Tall.</p><ul><li>Sun</li><li>Rain</li></ul>", "Tall.\n\nSun\n\nRain"),
        ("<p>One paragraph.</p>", "One paragraph."),
    ],
)
def test_paragraphs_stay_apart(markup, text):
    model = teach(
        (about("<p>Sow thinly.</p><p>Keep warm.</p>"), {"a": "Sow thinly.\n\nKeep warm."})
    )
    assert item(model, about(markup)) == {"a": text}


def test_what_the_label_left_out_is_left_out():
    page = about("<h2>About</h2><p>{}</p><p>{}</p><a class=more href=/m>Read more</a>")
    model = teach((page.format("Sow thinly.", "Keep warm."), {"a": "Sow thinly.\n\nKeep warm."}))
    assert item(model, page.format("Tall.", "Stake it.")) == {"a": "Tall.\n\nStake it."}


def test_paragraphs_in_data_stay_apart():
    def page(text):
        return f"<script type=application/json>{json.dumps({'plant': {'about': text}})}</script>"

    model = teach((page("<p>Sow thinly.</p><p>Keep warm.</p>"), {"a": "Sow thinly.\n\nKeep warm."}))
    assert item(model, page("<p>Tall.</p><p>Stake it.</p>")) == {"a": "Tall.\n\nStake it."}
    assert item(model, page("Tall.\n\nStake it.")) == {"a": "Tall.\n\nStake it."}


TAUGHT = about("<h2>Care</h2><p>Sow <a href=/thin>thinly</a> in warm compost.</p>")
RICH = about(
    "<h2 onclick=x()>Growing</h2><p style='color:red'>Needs <b>sun</b> and *luck*, see "
    "<a href=/guide>the guide</a> or <a href='javascript:x()'>this</a>.</p><script>x()</script>"
    "<ul><li>Stake</li><li>Water</li></ul><img data-src=/bean.jpg alt=Bean onerror=x()>"
    "<table><tr><th>Month</th></tr><tr><td>&lt;May&gt;</td></tr></table><form><input></form>"
)


@pytest.mark.parametrize(
    "label",
    [
        "Care Sow thinly in warm compost.",
        "## Care\n\nSow [thinly](https://seeds.example/thin) in warm compost.",
        '<h2>Care</h2><p>Sow <a href="/thin">thinly</a> in warm compost.</p>',
    ],
)
def test_markdown_keeps_the_structure(label):
    model = teach((TAUGHT, {"a": label}), forms={"a": "markdown"})
    assert item(model, RICH)["a"].split("\n\n") == [
        "## Growing",
        "Needs **sun** and \\*luck\\*, see [the guide](https://seeds.example/guide) or this.",
        "- Stake\n- Water",
        "![Bean](https://seeds.example/bean.jpg)",
        "| Month |\n| --- |\n| \\<May\\> |",
    ]


def test_html_is_sanitised():
    model = teach((TAUGHT, {"a": "Care Sow thinly in warm compost."}), forms={"a": "html"})
    assert item(model, RICH)["a"] == (
        "<h2>Growing</h2><p>Needs <b>sun</b> and *luck*, see "
        '<a href="https://seeds.example/guide">the guide</a> or <a>this</a>.</p>'
        '<ul><li>Stake</li><li>Water</li></ul><img alt="Bean" src="https://seeds.example/bean.jpg">'
        "<table><tbody><tr><th>Month</th></tr><tr><td>&lt;May&gt;</td></tr></tbody></table>"
    )


def each(outer, row):
    return lambda pairs: outer.format(repeat(row, pairs.items()))


TABLES = {
    "table": each("<table class=facts>{}</table>", "<tr><td>{}:</td><td>{}</td></tr>"),
    "headed": each(
        "<table><thead><tr><td>Fact<td>Value</thead>{}</table>", "<tr><th>{}</th><td>{}</td></tr>"
    ),
    "definitions": each("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
    "wrapped": each("<dl>{}</dl>", "<div><dt>{}</dt><dd>{}</dd></div>"),
    "list": each("<ul class=facts>{}</ul>", "<li>{}: {}</li>"),
    "bold": each("<ul class=facts>{}</ul>", "<li><b>{}</b> {}</li>"),
    "lines": each("<p class=facts>{}</p>", "<b>{}:</b> {}<br>"),
    "blocks": each("<div class=facts>{}</div>", "<div><div>{}</div><div>{}</div></div>"),
    "grid": each("<div class=facts>{}</div>", "<span class=k>{}</span><span class=v>{}</span>"),
    "object": lambda pairs: f"<script>s = {json.dumps({'id': 1, 'facts': pairs})}</script>",
    "entries": lambda pairs: "<script>s = {}</script>".format(
        json.dumps({"facts": [{"name": name, "value": own} for name, own in pairs.items()]})
    ),
}


@pytest.mark.parametrize("table", TABLES)
def test_a_table_gives_whichever_names_it_has(table):
    taught = {"Height": "45 cm", "Family": "Mint"}
    other = {"Sown at": "9:30", "Height": "3 m", "Pods": "Red, flat"}
    model = teach((f"<h1>Basil</h1>{TABLES[table](taught)}", {"facts": taught}))
    assert item(model, f"<h1>Bean</h1>{TABLES[table](other)}") == {"facts": other}
    assert item(model, "<h1>Bean</h1><p>Nothing is known.</p>") == {"facts": None}


def test_a_table_is_found_by_its_names_after_a_redesign():
    facts = {"Height": "45 cm", "Sowing": "Spring", "Family": "Mint"}
    model = teach((plant_page(PLANTS[0]), PLANTS[0] | {"facts": facts}))
    found = item(model, redesigned_plant_page(PLANTS[2]))["facts"]
    assert found == {"Family": "Legume", "Sowing": "Spring", "Height": "180 cm"}


def test_a_table_inside_a_list_is_read_without_the_list():
    def page(pairs):
        return f"<ol><li>Note: keep dry</li><li class=own>{TABLES['table'](pairs)}</li></ol>"

    taught, other = {"Height": "45 cm", "Family": "Mint"}, {"Pods": "Red", "Depth": "2 cm"}
    assert item(teach((page(taught), {"facts": taught})), page(other)) == {"facts": other}


def test_markdown_escapes_a_number_only_where_it_would_start_a_list():
    model = teach((TAUGHT, {"a": "Care Sow thinly in warm compost."}), forms={"a": "markdown"})
    assert item(model, about("<p>Row 5.</p><p>6. Water</p>")) == {"a": "Row 5.\n\n6\\. Water"}
