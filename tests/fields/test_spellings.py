"""Labels as people type them and spreadsheets save them."""

import pytest

import scrapy_srv
from tests.fields.sites import URL, item, teach

FACT = "<h1>Kale</h1><span>£0.00</span><p class=fact>{}</p>"
PRICES, DATES = ("£1,204.50", "£1,214.50"), ("13 March 2024", "14 March 2024")


@pytest.mark.parametrize(
    ("shown", "cells", "tested", "value"),
    [
        (PRICES, ("1.2045E+03", "1,2145E+03"), "£9.25", 9.25),
        (PRICES, ("$1204.5", "1214.5 GBP"), "£9.25", 9.25),
        (PRICES, ("１２０４．５", "１２１４．５"), "£9.25", 9.25),
        (("1200", "3400"), ("1,200", "3,400"), "75", 75),
        (DATES, ("45364", "45365"), "2 May 2024", "2024-05-02"),
        (("45364", "45365"), ("45364", "45365"), "01234", "01234"),
        (("00123", "00456"), ("00123", "00456"), "00007", "00007"),
        (("02134", "00501"), ("2134", "501"), "01002", "01002"),
        (("94103", "02134"), ("94103", "2134"), "01002", "01002"),
        (("07", "09"), ("7", "9"), "03", 3),
        (("1E5", "2E3"), ("1E5", "2E3"), "7E1", "7E1"),
        (("45 cm", "20 cm"), ("45 cm", "20 mm"), "30 cm", "30 cm"),
    ],
)
def test_a_cell_is_text_unless_the_page_has_it_only_in_another_reading(shown, cells, tested, value):
    pages = zip(shown, cells, strict=True)
    model = teach(*((FACT.format(text), {"fact": cell}) for text, cell in pages))
    found = item(model, FACT.format(tested))["fact"]
    assert (found, type(found)) == (value, type(value))


def test_a_failed_formula_is_reported_and_is_no_zero():
    cells = zip(("£5.00", *PRICES), ("#DIV/0!", "1204.5", "1214.5"), strict=True)
    model = scrapy_srv.train(
        {"url": URL, "html": FACT.format(text), "fields": {"fact": cell}} for text, cell in cells
    )
    assert [(p.label, p.reason) for p in model.report.problems] == [("#DIV/0!", "is not a number")]


def test_a_code_that_the_page_also_has_bare_is_taken_as_typed():
    page = "<h1>Kale</h1><p data-code={0}>00{0}</p>"
    model = teach(*((page.format(code), {"code": code}) for code in ("123", "456")))
    assert item(model, page.format("789")) == {"code": "789"}
