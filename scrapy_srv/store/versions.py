"""Model versions. Each is one row, so none is ever half written, and none changes once added."""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from scrapy_srv.errors import ModelError, StoreError
from scrapy_srv.model.model import Model
from scrapy_srv.store.database import Database, now

_CURRENT = "(SELECT version FROM promotions ORDER BY id DESC LIMIT 1)"


@dataclass(frozen=True)
class Version:
    number: int
    hash: str
    """The model's own `version`."""
    reason: str
    created_at: str
    scores: dict[str, float]
    """By field, on pages that it was not trained on."""
    trained_on: list[str]
    """The URLs of its training pages."""
    repair_pages: list[int] | None = None
    """The pages labelled by the repair that made it, or None if a person made it."""

    @property
    def is_repair(self) -> bool:
        return self.repair_pages is not None


@dataclass(frozen=True)
class Promotion:
    version: int
    reason: str
    promoted_at: str


class Versions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(
        self,
        model: Model,
        *,
        reason: str,
        scores: Mapping[str, float] | None = None,
        trained_on: Iterable[str] = (),
        repair_pages: list[int] | None = None,
    ) -> int:
        """Keep a model, without making it current, and return its number."""
        number: int = self._db.value(
            "INSERT INTO versions (hash, reason, scores, trained_on, repair_pages, created_at,"
            " model) VALUES (?, ?, ?, ?, nullif(?, 'null'), ?, ?) RETURNING number",
            *(model.version, reason, json.dumps(dict(scores or {})), json.dumps([*trained_on])),
            *(json.dumps(repair_pages), now(), zlib.compress(model.dumps().encode())),
        )
        return number

    def promote(self, number: int, *, reason: str, replacing: int | None = None) -> None:
        """Make a version current.

        `replacing` is the version that it was compared with, or 0 for none. If another has been
        promoted since, the comparison is void and this raises StoreError.
        """
        with self._db.transaction():
            self.get(number)
            current = self._db.value(f"SELECT {_CURRENT}") or 0
            if replacing not in (None, current):
                raise StoreError(
                    f"Version {current} became current while version {number} was being checked, "
                    "so nothing was promoted. Run this again."
                )
            if number != current:
                self._record(number, self._db.value("SELECT max(id) FROM promotions"), reason)

    def roll_back(self, *, reason: str = "rolled back") -> int:
        """Return to the version that the current one replaced. Each call goes one further back."""
        with self._db.transaction():
            for version, back_to in self._db.rows(
                "SELECT version, back_to FROM promotions"
                " WHERE id = (SELECT back_to FROM promotions ORDER BY id DESC LIMIT 1)"
            ):
                self._record(version, back_to, reason)
                return int(version)
        raise StoreError(f"The store in {self._db.folder} has no earlier version to roll back to.")

    def current(self) -> Version | None:
        return next(iter(self._select(f"WHERE number = {_CURRENT}")), None)

    def get(self, number: int) -> Version:
        for version in self._select("WHERE number = ?", number):
            return version
        raise StoreError(f"The store in {self._db.folder} has no version {number}.")

    def all(self) -> list[Version]:
        return self._select("ORDER BY number")

    def history(self) -> list[Promotion]:
        """Every promotion and rollback, oldest first."""
        rows = self._db.rows("SELECT version, reason, promoted_at FROM promotions ORDER BY id")
        return [Promotion(*row) for row in rows]

    def undone_repairs(self) -> list[tuple[Version, Version]]:
        """Each repair that a person undid, with the version to which they returned."""
        versions = {version.number: version for version in self.all()}
        line: list[Version] = []
        undone: dict[str, tuple[Version, Version]] = {}
        for promotion in self.history():
            version, hashes = versions[promotion.version], [it.hash for it in line]
            if version.hash in hashes and not (version.is_repair and version not in line):
                kept = hashes.index(version.hash) + 1
                undone |= {it.hash: (it, version) for it in line[kept:] if it.is_repair}
                del line[kept:]
            else:
                line.append(version)
                undone.pop(version.hash, None)
        return list(undone.values())

    def load(self, number: int | None = None) -> Model:
        """The model of that version, or of the current one."""
        version = self.current() if number is None else self.get(number)
        if version is None:
            raise ModelError(
                f"The store in {self._db.folder} has no current model yet. Label some pages, "
                f"then run `scrapy srv retrain --store {self._db.folder}`."
            )
        compressed = self._db.value("SELECT model FROM versions WHERE number = ?", version.number)
        return Model.loads(zlib.decompress(compressed).decode())

    def _record(self, version: int, back_to: int | None, reason: str) -> None:
        self._db.rows(
            "INSERT INTO promotions (version, back_to, reason, promoted_at) VALUES (?, ?, ?, ?)",
            *(version, back_to, reason, now()),
        )

    def _select(self, clause: str, *parameters: Any) -> list[Version]:
        rows = self._db.rows(
            "SELECT number, hash, reason, created_at, scores, trained_on,"
            f" coalesce(repair_pages, 'null') FROM versions {clause}",
            *parameters,
        )
        return [Version(*row[:4], *map(json.loads, row[4:])) for row in rows]
