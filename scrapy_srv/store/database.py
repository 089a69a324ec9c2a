"""The SQLite file under a store: opening it, transactions and versioned tables."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from scrapy_srv.errors import StoreError
from scrapy_srv.store import schema

FILE_NAME = "store.sqlite"
BUSY_SECONDS = 60
OLDEST_SQLITE = (3, 35)
"""The first with `RETURNING`."""


def now() -> str:
    """The time, as every table writes it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Database:
    """One connection, shared by threads. A committed write survives a crash or a power cut."""

    def __init__(self, folder: str | PathLike[str], *, create: bool = False) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise StoreError(
                "A store needs SQLite {}.{} or later, ".format(*OLDEST_SQLITE)
                + f"and this Python has {sqlite3.sqlite_version}. Use a Python with a newer one."
            )
        self.folder = Path(folder).expanduser()
        self._lock = threading.RLock()
        path = self.folder / FILE_NAME
        with self._explained():
            if create:
                self.folder.mkdir(parents=True, exist_ok=True)
            elif not path.is_file():
                raise StoreError(
                    f"There is no store in {self.folder}. Make one with "
                    "`scrapy crawl srv_collect` or `scrapy srv store import`."
                )
            self._connection = sqlite3.connect(
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        """Run one statement. Outside `transaction()` it commits by itself."""
        with self._lock, self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write all or nothing, shutting out other writers. An inner one joins the outer."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.rows("BEGIN IMMEDIATE")
            try:
                yield
                self.rows("COMMIT")
            finally:
                with self._explained():
                    self._connection.rollback()

    def migrate(self, name: str, steps: Sequence[str]) -> None:
        """Run those SQL scripts that the group of tables called `name` has not had yet."""
        if self._steps_done(name, len(steps)) == len(steps):
            return
        with self.transaction():
            self.rows("CREATE TABLE IF NOT EXISTS formats (name TEXT PRIMARY KEY, version INTEGER)")
            for step in steps[self._steps_done(name, len(steps)) :]:
                for statement in _statements(step):
                    self.rows(statement)
            self.rows("REPLACE INTO formats VALUES (?, ?)", name, len(steps))

    def setting(self, name: str, default: Any = None) -> Any:
        text = self.value("SELECT value FROM settings WHERE name = ?", name)
        return default if text is None else json.loads(text)

    def set_setting(self, name: str, value: object) -> None:
        self.rows("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))

    def _prepare(self) -> None:
        self._connection.row_factory = sqlite3.Row
        with self._explained():
            self._use_write_ahead_log()
        self.rows("PRAGMA synchronous = FULL")
        self.rows("PRAGMA foreign_keys = ON")
        self.migrate("store", schema.STEPS)

    def _use_write_ahead_log(self) -> None:
        """SQLite does not wait for this one lock, which two processes that create a store want."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
            else:
                return

    def _steps_done(self, name: str, known: int) -> int:
        if not self.value("SELECT 1 FROM sqlite_master WHERE name = 'formats'"):
            return 0
        done: int = self.value("SELECT version FROM formats WHERE name = ?", name) or 0
        if done > known:
            raise StoreError(
                f"The store in {self.folder} has {name} format {done}, and this release reads "
                f"up to {known}. Upgrade scrapy-srv."
            )
        return done

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, OverflowError) as error:
            raise StoreError(f"Cannot use the store in {self.folder}: {error}") from error


def _statements(script: str) -> Iterator[str]:
    """Split a script, since `executescript` would commit the open transaction."""
    statement = ""
    for part in script.split(";"):
        statement += part + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
