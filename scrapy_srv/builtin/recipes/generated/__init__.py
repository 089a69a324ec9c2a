"""Made-up pages, which show the built-in models what their real pages seldom do."""

from collections.abc import Callable

from scrapy_srv.builtin.recipes.generated import articles, coincidences, listings, services, shops
from scrapy_srv.schema.files import RawExample

GENERATORS: dict[str, Callable[[int], RawExample]] = {
    "articles": articles.example,
    "coincidences": coincidences.example,
    "listings": listings.example,
    "services": services.example,
    "shops": shops.example,
}
"""Each makes a page and its labels from a seed."""
