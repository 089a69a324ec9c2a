import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from scrapy import Request

from scrapy_srv.health.history import History
from tests.crawling import SETTINGS, PageSpider, product_urls, run_scrapy, scrapy_command


def test_check_follows_the_last_run(srv, website, nightly, tmp_path):
    assert "No run is recorded" in srv("check", status=1).err
    nightly()
    assert srv("check").out == "pages: healthy (run 1, 48 pages, 1 worker(s))\n"
    assert "a run is missing" in srv("check", "--max-age", "0", status=1).out
    assert "other: no run has ended yet" in srv("check", "pages", "other", status=1).out
    website.redesigned = True
    nightly(start_urls=[url + "#<u>" for url in product_urls(website)])
    assert "field 'reviews'" in srv("check", "--report", "health.html", status=1).out
    report = (tmp_path / "health.html").read_text()
    assert report.count("Run 2, ") == 18  # Two charts for each of six fields and three parts.
    assert "<u>" not in report


def test_drift_never_becomes_the_norm_unless_accepted(srv, website, nightly):
    nightly()
    website.redesigned = True
    for _ in range(2):
        nightly()
        srv("check", status=1)
    assert "Accepted" in srv("check", "--accept").out
    assert nightly().stats["srv/drift/alarms"] == 0


def test_a_healthy_run_on_one_site_does_not_hide_another(srv, website, serve, nightly):
    other = serve({it.path: website.html(it.path) for it in website.products[:3]}, "localhost")
    website.redesigned = True
    nightly()
    nightly(start_urls=[other.url + path for path in other.routes])
    assert website.url in srv("check", status=1).out


def test_a_run_that_reads_nothing_fails(srv, serve, nightly):
    nightly(start_urls=[serve({}).url])
    assert "read no page" in srv("check", status=1).out


def test_a_killed_run_is_a_crash(srv, store, tmp_path):
    (tmp_path / "doomed.py").write_text(
        "import os, scrapy\n"
        "class Doomed(scrapy.Spider):\n"
        "    name = 'doomed'\n"
        f"    custom_settings = {SETTINGS | {'SRV_MODEL': 'store:srv-store'}}\n"
        "    async def start(self):\n"
        "        yield os._exit(9)\n"
    )
    assert subprocess.run(scrapy_command("runspider", "doomed.py", "--nolog")).returncode == 9
    assert "the last run crashed" in srv("check", status=1).out


@pytest.mark.parametrize("command", [["fetch"], ["shell", "-c", "1"]])
def test_looking_at_a_page_is_no_run(command, website, store, tmp_path):
    options = [
        f"--set={name}={json.dumps(value)}"
        for name, value in SETTINGS.items()
        if name != "FEED_MODE"
    ]
    run_scrapy(*command, website.url, *options, "--set=SRV_MODEL=store:srv-store", cwd=tmp_path)
    assert History(store).spiders() == []


def test_a_paused_and_resumed_crawl_is_one_run(srv, nightly, store, tmp_path):
    class Resumable(PageSpider):
        async def start(self):
            for url in self.start_urls:
                yield Request(url)

    job = {"JOBDIR": str(tmp_path / "job"), "CONCURRENT_REQUESTS": 2}
    first = nightly(job | {"CLOSESPIDER_ITEMCOUNT": 10}, Resumable)
    assert "run 1 is paused" in srv("check").out
    second = nightly(job, Resumable)
    assert 0 < len(second.items) == 48 - len(first.items)
    assert [(run.state, run.pages) for run in History(store).runs("pages")] == [("finished", 48)]
    srv("check")


def test_a_history_of_format_1_is_checked_and_repaired(srv, tmp_path):
    """It has a healthy run, one whose fields were swapped, and another spider's paused run."""
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    output = srv("check", "--max-age", "999999", status=1).out
    assert "30 of 30 remembered pages now give another field's value" in output
    assert "run 3 is paused" in output
    assert "promoted version 2" in srv("repair", "--max-age", "999999").out
