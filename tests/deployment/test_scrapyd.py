import json
import subprocess
import sys

import pytest
import requests

from scrapy_srv.health.history import History
from scrapy_srv.store import Store
from tests.servers import free_port, is_listening, wait_until

pytest.importorskip("scrapyd")


class Scrapyd:
    def __init__(self, folder, start):
        self.folder, self.port = folder, free_port()
        folder.mkdir()
        (folder / "scrapyd.conf").write_text(
            f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {self.port}\n"
            "poll_interval = 0.1\nmax_proc = 4\nitems_dir = items\n"
        )
        start([sys.executable, "-m", "scrapyd"], cwd=folder)
        wait_until(lambda: is_listening(self.port))

    def call(self, name, files=None, **data):
        url, data = f"http://127.0.0.1:{self.port}/{name}.json", data | {"project": "plaingoods"}
        reply = requests.post(url, data, files=files) if len(data) > 1 else requests.get(url, data)
        assert reply.json()["status"] == "ok", reply.text
        return reply.json()

    def items(self, job):
        lines = (self.folder / f"items/plaingoods/shop/{job}.jl").read_text().splitlines()
        return {item["url"]: item for item in map(json.loads, lines)}


def test_an_egg_runs_overlapping_jobs_with_models_from_itself_and_a_store(
    project, start, website, shop_model, srv, tmp_path
):
    subprocess.run([sys.executable, "setup.py", "-q", "bdist_egg"], cwd=project, check=True)
    [egg] = project.glob("dist/*.egg")
    srv("models", "--add", shop_model, "--store", store := tmp_path / "store")
    scrapyd = Scrapyd(tmp_path / "scrapyd", start)
    assert scrapyd.call("addversion", {"egg": egg.read_bytes()}, version="1")["spiders"] == 3

    from_store = [f"SRV_MODEL=store:{store}", "SRV_IMAGES=0"]
    jobs = [
        scrapyd.call("schedule", spider="shop", site=website.url, setting=setting)["jobid"]
        for setting in (["SRV_IMAGES=0"], from_store, from_store)
    ]
    scrapyd.call("schedule", spider="collect", start_urls=website.url, store=store, max_pages=8)
    wait_until(lambda: len(scrapyd.call("listjobs")["finished"]) == 4)

    for items in map(scrapyd.items, jobs):
        for product in website.products:
            assert product.fields.items() <= items[website.url + product.path].items()
    with Store(store) as opened:
        runs = [(run.state, run.pages) for run in History(opened).runs("shop")]
        assert runs == [("finished", 54)] * 2
        assert opened.pages.templates()
    srv("check", "--store", store)
