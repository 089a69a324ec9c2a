"""What has been learned from one callback on one site, and its place in the store."""

import zlib
from functools import cached_property
from typing import Any

from msgspec import Struct

from scrapy_srv.healing.rows import Table
from scrapy_srv.healing.spelling import Spelling
from scrapy_srv.health.messages import dumps, loads
from scrapy_srv.health.reference import Subject
from scrapy_srv.model.model import Model
from scrapy_srv.store import Store

TOO_RARE = "too few pages have it"

_STEPS = ["CREATE TABLE learned (subject TEXT PRIMARY KEY, data BLOB NOT NULL);"]


class LearnedField(Struct):
    """`invents` says that the model found the field on a page where the spider gave none."""

    spelling: Spelling
    right: int
    checked: int
    invents: bool = False
    looks: list[str] = []


class Template(Struct):
    """The rest of an item, if that is only constants and the page's URL."""

    constants: dict[str, Any]
    url_fields: list[str]


class Learned(Struct, dict=True):
    """`records` names the model's field of records, if a page gives several items."""

    pages: int
    item_class: str
    unlearned: dict[str, str]
    fields: dict[str, LearnedField] = {}
    saved_model: str = ""
    records: str | None = None
    template: Template | None = None

    @cached_property
    def model(self) -> Model:
        return Model.loads(self.saved_model) if self.saved_model else Model()

    @cached_property
    def table(self) -> Table:
        return Table(self.model.fields, self.records)

    def __str__(self) -> str:
        fields = ", ".join(f"{n} ({it.right} of {it.checked})" for n, it in self.fields.items())
        others = "; ".join(f"{name} ({reason})" for name, reason in self.unlearned.items())
        learned = f"learned {fields}" if fields else "learned nothing"
        return f"{learned}. Not learned: {others}" if others else learned


class LearnedModels:
    def __init__(self, store: Store) -> None:
        self._db = store.db
        self._db.migrate("healing", _STEPS)

    def get(self, subject: Subject) -> Learned | None:
        data = self._db.value("SELECT data FROM learned WHERE subject = ?", subject.key)
        return loads(zlib.decompress(data), Learned) if data else None

    def put(self, subject: Subject, learned: Learned) -> None:
        data = zlib.compress(dumps(learned).encode())
        self._db.rows("REPLACE INTO learned VALUES (?, ?)", subject.key, data)

    def forget(self, subject: Subject) -> None:
        self._db.rows("DELETE FROM learned WHERE subject = ?", subject.key)

    def subjects(self, spider: str) -> list[Subject]:
        keys = self._db.rows("SELECT subject FROM learned ORDER BY subject")
        return [it for (key,) in keys if (it := Subject.from_key(key)).spider == spider]
