"""The rules that crawls learned for sites, from a model's own answers."""

import json

import msgspec

from scrapy_srv.fields.adapted import AdaptedRules
from scrapy_srv.store.database import Database
from scrapy_srv.utils.structs import from_plain, to_plain

KEPT = 10_000
_TABLES = [
    """
    CREATE TABLE adaptations (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        model TEXT NOT NULL,
        site TEXT NOT NULL,
        adaptation TEXT NOT NULL,
        UNIQUE (model, site)
    );
    """
]


class Adaptation(msgspec.Struct, frozen=True):
    rules: AdaptedRules
    kind: str | None = None
    """Of the pages that they are for, if the model tells kinds apart."""


class Adaptations:
    """By the version of the model, and the site."""

    def __init__(self, db: Database) -> None:
        self._db = db
        db.migrate("adaptations", _TABLES)

    def get(self, model: str, site: str) -> Adaptation | None:
        sql = "SELECT adaptation FROM adaptations WHERE model = ? AND site = ?"
        try:
            saved = self._db.value(sql, model, site)
            return from_plain(json.loads(saved), Adaptation) if saved else None
        except ValueError:
            return None

    def put(self, model: str, adaptation: Adaptation) -> None:
        with self._db.transaction():
            newest = self._db.value(
                "REPLACE INTO adaptations VALUES (NULL, ?, ?, ?) RETURNING id",
                *(model, adaptation.rules.site, json.dumps(to_plain(adaptation))),
            )
            self._db.rows("DELETE FROM adaptations WHERE id <= ?", newest - KEPT)
