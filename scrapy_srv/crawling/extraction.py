"""A page of the crawl, with the model that read it and what that found."""

from dataclasses import dataclass

from scrapy.http import Response

from scrapy_srv.model.model import Model
from scrapy_srv.model.result import Result
from scrapy_srv.page import Page


@dataclass(frozen=True)
class LoadedModel:
    source: str
    version: str
    """The version as saved, before the settings chose an image filter."""
    model: Model


@dataclass(frozen=True)
class Extraction:
    """One page and what a model read from it. Keeping one keeps its response in memory."""

    document: Response | str
    page: Page
    loaded: LoadedModel
    result: Result
    optional: bool = False
    """Whether the spider sent the page without knowing that it holds an item."""

    @property
    def model(self) -> Model:
        return self.loaded.model

    @property
    def html(self) -> str:
        return self.document if isinstance(self.document, str) else self.document.text
