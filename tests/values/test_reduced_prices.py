import pytest

from scrapy_srv.page import Page
from scrapy_srv.values.base import Excerpt
from scrapy_srv.values.sales import reduced_prices


@pytest.mark.parametrize(
    ("shown", "wanted"),
    [
        ("<del>$60.00</del> <ins>$48.00</ins>", [60]),
        ("<p>48,00 €</p><p>60,00 €</p>", [60]),
        ("Was $60.00, now $48.00", [60]),
        ("<s>600 kr</s> 480 kr", [600]),
        ("$48.00 - $60.00", []),
        ("$48.00 or $9.00/month", []),
        ("$48.00 Save $12.00", []),
        ("<del>$48.00</del> $48.00", []),
        ("<del>$60.00</del>", []),
    ],
)
def test_a_reduced_price_has_a_lower_one_beside_it(shown, wanted):
    excerpt = Excerpt.visible(Page.of(f"<div>{shown}</div>"))
    assert [amount.value for amount in reduced_prices(excerpt)] == wanted
