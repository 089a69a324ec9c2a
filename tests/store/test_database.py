import pytest

from scrapy_srv.errors import StoreError
from scrapy_srv.store import Store
from tests.store.helpers import label, product


def test_a_missing_store_is_not_made_by_accident(tmp_path):
    with pytest.raises(StoreError, match=r"no store in .*typo.*srv_collect"):
        Store(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


def test_a_damaged_file_is_refused_and_left_alone(tmp_path):
    (tmp_path / "store.sqlite").write_bytes(b"something else" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path, create=True)
    assert (tmp_path / "store.sqlite").read_bytes() == b"something else" * 100


def test_a_newer_format_is_refused(store):
    store.db.rows("UPDATE formats SET version = 99 WHERE name = 'store'")
    with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
        Store(store.folder)


def test_each_migration_step_runs_once(store):
    first = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('a;b');"
    store.db.migrate("notes", [first])
    store.db.migrate("notes", [first, "INSERT INTO notes VALUES ('c')"])
    assert [row[0] for row in store.db.rows("SELECT * FROM notes")] == ["a;b", "c"]


def test_a_failed_migration_leaves_nothing(store):
    with pytest.raises(StoreError, match="syntax"):
        store.db.migrate("notes", ["CREATE TABLE notes (text); NONSENSE"])
    store.db.migrate("notes", ["CREATE TABLE notes (text)"])
    assert store.db.rows("SELECT * FROM notes") == []


def test_an_inner_transaction_is_undone_with_the_outer(store):
    with pytest.raises(ZeroDivisionError), store.db.transaction():
        with store.db.transaction():
            store.db.set_setting("colour", "red")
        raise ZeroDivisionError
    assert store.db.setting("colour", "none") == "none"


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreError, match=r"needs SQLite 3\.35 or later"):
        Store(tmp_path, create=True)


def test_an_older_stores_crawled_pages_get_the_time_they_were_saved(store):
    store.pages.queue("https://shop.example/1", product(1), reason="collected")
    label(store, 2)
    store.db.rows("ALTER TABLE pages DROP COLUMN time")
    store.db.rows("UPDATE formats SET version = 3 WHERE name = 'store'")
    with Store(store.folder) as opened:
        saved_at = opened.db.value("SELECT added_at FROM pages WHERE id = 1")
        assert [opened.pages.get(page).time for page in (1, 2)] == [saved_at, None]
