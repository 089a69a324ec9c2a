"""A folder that holds saved pages, their labels and the versions of the model learned from them."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Self

from scrapy_srv.store.database import Database
from scrapy_srv.store.fields import Fields
from scrapy_srv.store.labels import Labels, Origin
from scrapy_srv.store.pages import Outcome, Pages
from scrapy_srv.store.versions import Version, Versions

if TYPE_CHECKING:
    from scrapy_srv.model.model import Model

__all__ = ["DEFAULT_FOLDER", "Origin", "Outcome", "Store", "Version", "current_model"]

DEFAULT_FOLDER = "srv-store"


class Store:
    """An open store. Any number of threads and processes may use one folder at once."""

    def __init__(self, folder: str | PathLike[str], *, create: bool = False) -> None:
        self.db = Database(folder, create=create)
        self.folder = self.db.folder
        self.pages = Pages(self.db)
        self.labels = Labels(self.db, self.pages)
        self.fields = Fields(self.db, self.labels)
        self.versions = Versions(self.db)

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()


def current_model(folder: str | PathLike[str]) -> Model:
    """The model that `store:<folder>` names."""
    with Store(folder) as store:
        return store.versions.load()
