"""Single values: wherever they are on a page, and however they are written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scrapy_srv
from tests.fields.sites import URL, framed, item, teach


@pytest.mark.parametrize(
    ("template", "taught", "tested"),
    [
        ("<p class=lot><i> </i>{}</p>", ["A-17"], "B-2"),
        ("<p class=lot>#{}</p>", ["spring-mix"], "late-frost-mix"),
        ("<p class=lot>Grown by: {}</p>", ["Hill Farm"], "Old Mill Gardens"),
        ("<p class=lot>{} packets in stock</p>", ["140"], "7"),
        ("<p class=lot>Bred at {} since the war</p>", ["Hill Farm", "Long Acre"], "Low Moor End"),
        ("<p class=lot>産地は{}でした</p>", ["青森県", "北海道の畑"], "長野の山"),
        ("<p class=lot>Lot<br>{}<br>Keep dry</p>", ["North field"], "South glasshouse"),
        ("<p><b>Origin:</b> {}</p><p><b>Use:</b> Salad</p>", ["Peru"], "Sri Lanka"),
        ('<span class=lot data-batch="{}">Batch</span>', ["77-K"], "5-Q"),
        ("<pre>Notice\n\n   Where: {}\n   Bring gloves</pre>", ["Shed 2"], "The long border"),
    ],
)
def test_part_of_a_page(template, taught, tested):
    model = teach(*((template.format(value), {"lot": value}) for value in taught))
    assert item(model, template.format(tested)) == {"lot": tested}


def test_several_fields_in_one_text_node():
    template = "<p class=bed>{}, row {} / {}</p>"
    rows = [("Walled garden", "4", "Loam"), ("Upper glasshouse bench", "12", "Peat free")]
    model = teach(
        *((template.format(*r), dict(zip(("bed", "row", "soil"), r, strict=True))) for r in rows)
    )
    found = item(model, template.format("Orchard", "130", "Heavy blue clay"))
    assert found == {"bed": "Orchard", "row": "130", "soil": "Heavy blue clay"}


def test_text_comes_back_as_the_page_has_it():
    model = teach(("<h1>Chef’s&nbsp;  BASIL™</h1>", {"name": "chef's basil™"}))
    assert item(model, "<h1>Ｓｈｉｓｏ\n ½ <b>Ö</b><wbr>l</h1>") == {"name": "Ｓｈｉｓｏ ½ Öl"}


def test_long_text_grows_paragraphs_and_leaves_out_what_the_label_did():
    note = "<div class=note><p>{}</p><div class=share>Share this</div>{}</div>"
    first, second = "Sow under glass in early spring.", "Prick out when two leaves show."
    model = teach((note.format(first, f"<p>{second}</p>"), {"note": f"{first} {second}"}))
    page = note.format("Soak overnight.", "<p>Sow <a href=/deep>deep</a>.</p><p>Water well.</p>")
    assert item(model, page) == {"note": "Soak overnight. Sow deep. Water well."}


def test_words_beside_or_instead_of_a_taught_figure_are_not_the_value():
    model = teach(("<h1>Kale</h1><p class=cost>£2.40</p>", {"name": "Kale", "cost": "£2.40"}))
    assert item(model, "<h1>Dill</h1><p class=cost>£1.10 <a>Why?</a></p>")["cost"] == "£1.10"
    assert item(model, "<h1>Dill</h1><p class=cost>Ask us</p>")["cost"] is None


def test_meta_tag_and_json_ld():
    def page(code, grower):
        graph = (
            f'{{"@graph": [{{"@type": "Product", "mpn": "{code}", "brand": {{"@id": "#b"}}}},'
            f'{{"@type": "Brand", "@id": "#b", "name": "{grower}"}}]}}'
        )
        head = f'<meta name=harvest content="{code[-2:]}-x"><script type="application/ld+json">'
        return framed("<h1>Kale</h1>", f"{head}{graph}</script>")

    labels = {"code": "00417", "grower": "Hill & Dale", "harvest": "17-x"}
    model = teach((page("00417", "Hill &amp; Dale"), labels))
    assert item(model, page("00093", "Low Moor")) == {
        "code": "00093",
        "grower": "Low Moor",
        "harvest": "93-x",
    }


def test_link_is_absolute_and_follows_the_base():
    def page(name):
        return framed(f'<a class=guide href="{name}">Guide</a>', '<base href="//cdn.example/g/">')

    model = teach((page("kale.pdf"), {"guide": "https://cdn.example/g/kale.pdf"}))
    assert item(model, page("../dill.pdf")) == {"guide": "https://cdn.example/dill.pdf"}
    assert item(model, page("javascript:open()")) == {"guide": None}


def test_value_after_the_end_of_the_document():
    model = teach((framed("<h1>Kale</h1>") + "<b class=late>Row 9</b>", {"late": "Row 9"}))
    assert item(model, framed("<h1>Dill</h1>") + "<b class=late>Row 2</b>") == {"late": "Row 2"}


def test_plain_text():
    examples = [{"html": "Sowing day\nBed: 14\nTools: rake", "fields": {"bed": 14}}]
    result = scrapy_srv.train(examples).extract("Sowing day\nBed: 3\nTools: hoe, line")
    assert result.item == {"bed": 3}


@pytest.mark.parametrize(
    ("taught", "label", "tested", "value"),
    [
        ("3.499,50 kr", 3499.5, "12.000 kr", 12000.0),
        ("$3,499.50", 3499.5, "$12.125", 12.125),
        ("1 250,5 g", 1250.5, "-4,25 g", -4.25),
        ("Was 9.00, now 7.50", 7.5, "Was 12.00, now 10.25", 10.25),
        ("12 seeds", 12, "1,500 seeds", 1500),
        ("Packed 28/02/2023", "2023-02-28", "Packed 03/04/2024", "2024-04-03"),
        ("Packed 02/28/2023", "2023-02-28", "Packed 03/04/2024", "2024-03-04"),
        ("Packed 9 May 2023", "2023-05-09", "Packed 1st October 2024", "2024-10-01"),
        ("Packed 9. März 2023", "2023-03-09", "Packed 30. Mai 2024", "2024-05-30"),
        ("Packed 9 May 2023", "2023-05-09", "Packed 31 February 2024", None),
    ],
)
def test_numbers_and_dates_in_the_sites_convention(taught, label, tested, value):
    model = teach((f"<p class=fact>{taught}</p>", {"fact": label}))
    found = item(model, f"<p class=fact>{tested}</p>")["fact"]
    assert (found, type(found)) == (value, type(value))


def test_occurrences_that_differ_between_pages_settle_which_is_meant():
    template = "<p class=featured>{}</p><p class=own>{}</p>"
    model = teach(
        (template.format("Kale", "Kale"), {"name": "Kale"}),
        (template.format("Kale", "Dill"), {"name": "Dill"}),
    )
    assert item(model, template.format("Leek", "Sage")) == {"name": "Sage"}


@pytest.mark.parametrize(("position", "expected"), [(1, "Leek"), (2, "Sage")])
def test_a_position_settles_which_occurrence_is_meant(position, expected):
    template = "<p class=featured>{}</p><p class=own>{}</p>"
    example = {
        "url": URL,
        "html": framed(template.format("Kale", "Kale")),
        "fields": {"name": "Kale"},
        "positions": {"name": f"/html/body/div[2]/p[{position}]"},
    }
    assert item(scrapy_srv.train([example]), template.format("Leek", "Sage"))["name"] == expected


words = st.text(st.characters(categories=["L", "Nd"]), min_size=1, max_size=9)
phrases = st.lists(words, min_size=1, max_size=5).map(" ".join)


@settings(max_examples=40)
@given(st.lists(phrases.map("Zq {}".format), min_size=3, max_size=3, unique=True))
def test_any_text_of_a_named_element_is_learned(values):
    template = "<h2>Notes</h2><p class=remark>{}</p><p>Keep dry</p>"
    *taught, tested = values
    model = teach(*((template.format(value), {"remark": value}) for value in taught))
    assert item(model, template.format(tested)) == {"remark": tested}
