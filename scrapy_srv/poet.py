"""web-poet page objects whose fields a model reads. They need the `poet` extra."""

import logging
import re
from datetime import datetime
from decimal import Decimal
from functools import cache, cached_property
from typing import Any, ClassVar, TypeVar

import zyte_common_items as zyte
from price_parser import Price
from web_poet import WebPage, field

from scrapy_srv.crawling.items import is_empty
from scrapy_srv.errors import PageError
from scrapy_srv.loading import load
from scrapy_srv.model.model import MIN_CONFIDENCE, Model
from scrapy_srv.model.result import Result
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import as_list
from scrapy_srv.utils.urls import clean_url

__all__ = ["ArticlePage", "ModelPage", "ProductPage"]

logger = logging.getLogger(__name__)

ItemT = TypeVar("ItemT")


@cache
def _load(source: str, images: bool) -> Model:
    model = load(source)
    return model.with_images("builtin") if images and not model.image_filter else model


class ModelPage(WebPage[ItemT]):
    """A page object that runs `model` on its response, once, when a field first needs it."""

    model: ClassVar[str]
    """A model's path, `builtin:NAME`, `pkg:PACKAGE/PATH` or `store:FOLDER`."""
    min_confidence: ClassVar[float] = MIN_CONFIDENCE
    find_images: ClassVar[bool] = False
    """Use the built-in image filter if the model has none."""

    @cached_property
    def result(self) -> Result:
        """Empty if the page is refused, so that the other fields are not lost."""
        model = _load(self.model, self.find_images)
        try:
            page = Page.of(self.response.text, str(self.response.url), json=model.reads_json)
            return model.extract(page, min_confidence=self.min_confidence)
        except PageError as error:
            logger.warning("Nothing is extracted from %s: %s", clean_url(self.url), error)
            return Result()

    def value(self, name: str) -> Any:
        """The model's value for a field, or None if it has none."""
        value = self.result.item.get(name)
        return None if is_empty(value) else value


class _PicturedPage(ModelPage[Any]):
    find_images = True

    @field
    def images(self) -> list[zyte.Image] | None:
        return [zyte.Image(url=url) for url in self.result.images] or None

    @field
    def mainImage(self) -> zyte.Image | None:
        return zyte.Image(url=url) if (url := self.result.lead_image) else None


class ProductPage(zyte.ProductPage, _PicturedPage):
    """Gives a `zyte_common_items.Product`, from any model with `builtin:product`'s field names."""

    model = "builtin:product"

    @field
    def name(self) -> Any:
        return self.value("name")

    @field
    def description(self) -> Any:
        return self.value("description")

    @field
    def brand(self) -> Any:
        return self.value("brand")

    @field
    def sku(self) -> str | None:
        return None if (sku := self.value("sku")) is None else str(sku)

    @field
    def price(self) -> str | None:
        return _amount(self.value("price"))

    @field
    def regularPrice(self) -> str | None:
        return _amount(self.value("regular_price"))

    @field
    def currency(self) -> str | None:
        code = self.value("currency")
        return str(code) if _is_iso_code(code) else getattr(self, "CURRENCY", None)

    @field
    def currencyRaw(self) -> str | None:
        return None if _is_iso_code(sign := self.value("currency")) else sign

    @field
    def availability(self) -> str | None:
        return {True: "InStock", False: "OutOfStock"}.get(self.value("in_stock"))

    @field
    def additionalProperties(self) -> list[zyte.AdditionalProperty] | None:
        specs = (self.value("specs") or {}).items()
        return [zyte.AdditionalProperty(name=name, value=str(it)) for name, it in specs] or None


class ArticlePage(zyte.ArticlePage, _PicturedPage):
    """Gives a `zyte_common_items.Article`, from any model with `builtin:article`'s field names."""

    model = "builtin:article"

    @field
    def headline(self) -> Any:
        return self.value("title")

    @field
    def articleBody(self) -> Any:
        return self.value("body")

    @field
    def authors(self) -> list[zyte.Author] | None:
        return [zyte.Author(name=name) for name in as_list(self.value("authors"))] or None

    @field
    def datePublished(self) -> str | None:
        published = self.value("published") or self.value("date")
        return published and datetime.fromisoformat(published).isoformat()


def _is_iso_code(currency: object) -> bool:
    return bool(re.fullmatch("[A-Z]{3}", str(currency)))


def _amount(price: float | str | None) -> str | None:
    """Two decimals, or all of them where a currency has more."""
    amount = Price.fromstring(price).amount if isinstance(price, str) else price
    if amount is None:
        return None
    return f"{amount:.2f}" if round(amount, 2) == amount else f"{Decimal(str(amount)):f}"
