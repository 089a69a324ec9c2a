import subprocess
import sys
import time
from pathlib import Path

import pytest

import scrapy_srv
from scrapy_srv.errors import StoreError
from scrapy_srv.store import Origin, Store
from tests.store.helpers import example, label, product


def start_writer(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "tests.store.writer", *map(str, arguments)],
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def assert_holds(folder, output, model_path):
    """Everything that a writer reported is there, and nothing that is there is partial."""
    saved = {"label": set(), "version": set()}
    for line in output.splitlines(keepends=True):
        if line.endswith("\n"):
            saved[line.split()[0]].add(int(line.split()[1]))
    with Store(folder) as store:
        assert store.db.value("PRAGMA integrity_check") == "ok"
        stored = {int(e["url"].rpartition("/")[2]): e for e in store.labels.examples()}
        assert saved["label"] <= stored.keys()
        assert all(e == example(n) | {"origin": "person"} for n, e in stored.items())
        assert store.db.value("SELECT count(*) FROM pages") == len(stored)
        versions = {version.number for version in store.versions.all()}
        assert saved["version"] <= versions
        expected = scrapy_srv.load(model_path).version
        assert all(store.versions.load(n).version == expected for n in sorted(versions)[-3:])
    return saved


def test_kill_9_at_any_moment_loses_nothing_that_was_saved(tmp_path, shop_model):
    for turn, delay in enumerate([0, 0.004, 0.011, 0.03]):
        writer = start_writer(tmp_path, shop_model, turn * 1000, -1)
        first = writer.stdout.readline()
        time.sleep(delay)
        writer.kill()
        output = first + writer.stdout.read()
        writer.communicate()
        assert assert_holds(tmp_path, output, shop_model)["label"]


@pytest.mark.parametrize("room", [330_000, 470_000])
def test_a_disk_that_fills_loses_nothing_and_says_so(tmp_path, shop_model, room):
    writer = start_writer(tmp_path, shop_model, 0, -1, room)
    output, error = writer.communicate(timeout=60)
    assert writer.returncode == 1
    assert error.startswith(f"Cannot use the store in {tmp_path}")
    assert assert_holds(tmp_path, output, shop_model)["label"]


def test_the_same_connection_carries_on_once_there_is_room(store):
    label(store, 1)
    large = example(2) | {"html": product(2, " ".join(str(n**7) for n in range(20_000)))}
    store.db.rows("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="disk is full"):
        store.labels.add_example(large, Origin.PERSON)
    assert len(store.labels.all()) == 1
    store.db.rows("PRAGMA max_page_count = 1000000")
    store.labels.add_example(large, Origin.PERSON)
    assert len(store.labels.all()) == 2


def test_processes_create_and_write_one_store_at_once(tmp_path, shop_model):
    writers = [start_writer(tmp_path, shop_model, n * 100, n * 100 + 15) for n in range(3)]
    results = [writer.communicate(timeout=60) for writer in writers]
    assert [error for _, error in results] == ["", "", ""]
    saved = assert_holds(tmp_path, "".join(output for output, _ in results), shop_model)
    assert len(saved["label"]) == len(saved["version"]) == 45
