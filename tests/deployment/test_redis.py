import json
import os
import shutil
import threading
import zlib
from dataclasses import replace
from itertools import count

import pytest

from scrapy_srv.errors import StoreError
from scrapy_srv.health.history import History
from scrapy_srv.health.messages import Batch, Message
from scrapy_srv.health.relay import Relay
from scrapy_srv.health.runs import Worker
from scrapy_srv.store import Store
from tests.crawling import PageSpider, crawl, product_urls, scrapy_command
from tests.servers import free_port, is_listening, wait_until

pytest.importorskip("scrapy_redis")
redis = pytest.importorskip("redis")
pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")


@pytest.fixture
def url(start, tmp_path):
    port = free_port()
    start(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], cwd=tmp_path)
    wait_until(lambda: is_listening(port))
    return f"redis://127.0.0.1:{port}"


@pytest.fixture
def cluster(start, project, url, website, monkeypatch):
    """Runs two workers. The site holds its answers until each has taken a start URL."""
    answer, seeds = website.answer, ["/shop/?page=1", "/shop/?page=3"]

    def run(*settings, on_request=lambda path, workers: None):
        both, arrived = threading.Barrier(2), []

        def answer_both(path):
            arrived.append(path)
            if len(arrived) <= 2:
                both.wait(60)
            on_request(path, workers)
            return answer(path)

        monkeypatch.setattr(website, "answer", answer_both)
        with redis.Redis.from_url(url) as server:
            server.delete("shop:dupefilter")
            server.rpush("shop:start_urls", *(json.dumps({"url": website.url + s}) for s in seeds))
        settings += ("SRV_IMAGES=0", "SRV_MODELS={}", "ROBOTSTXT_OBEY=0", "CONCURRENT_REQUESTS=2")
        options = [f"--set={it}" for it in (*settings, "MAX_IDLE_TIME_BEFORE_CLOSE=1")]
        options += ["-a", "redis_batch_size=1"]
        environment = os.environ | {"SCRAPY_PROJECT": "cluster", "REDIS_URL": url}
        workers = [
            start(
                scrapy_command("crawl", "shop", "-O", f"{n}.jsonl", f"--logfile={n}.log", *options),
                cwd=project,
                env=environment,
            )
            for n in range(2)
        ]
        return [worker.wait(90) for worker in workers]

    return run


@pytest.fixture
def check(srv, url):
    options = ["-s", f"SRV_REDIS_URL={url}", "-s", "BOT_NAME=plaingoods"]
    return lambda status=0: srv("check", *options, status=status).out


def items_of(feed):
    return [json.loads(line) for line in feed.read_text().splitlines()]


def test_two_workers_split_a_crawl_and_merge_into_one_store(cluster, check, website, project):
    assert cluster("SRV_QUEUE_BELOW=1", "SRV_QUEUE_LIMIT=40") == [0, 0]
    first, second = items_of(project / "0.jsonl"), items_of(project / "1.jsonl")
    wanted = [{"url": website.url + it.path, **it.fields, "images": []} for it in website.products]
    assert first
    assert second
    assert sorted(first + second, key=str) == sorted(wanted, key=str)
    assert not list(project.rglob("*.sqlite"))
    assert check() == "shop: healthy (run 1, 48 pages, 2 worker(s))\n"
    with Store("srv-store") as store:
        assert store.pages.waiting("doubtful") == 40

    website.redesigned = True
    assert cluster() == [0, 0]
    assert "remembered pages" in check(status=1)
    with Store("srv-store") as store:
        run = next((history := History(store)).runs("shop"))
        assert len(history.witnesses(run, run.verdicts[0].subject)) == 48


def test_a_killed_worker_loses_only_what_it_held(cluster, check, website):
    asked, products = set(), {product.path for product in website.products}

    def kill_one(path, workers):
        asked.add(path)
        if len(asked & products) >= 30:
            workers[0].kill()

    assert cluster(on_request=kill_one) == [-9, 0]
    assert len(products - asked) <= 2 + 12  # Its two requests, of which one may be a listing.
    assert "the last run crashed" in check(status=1)


def test_an_unreachable_server_is_named(srv):
    url = f"redis://127.0.0.1:{free_port()}"
    assert "SRV_REDIS_URL" in srv("check", "-s", f"SRV_REDIS_URL={url}", status=1).err


def batch(relay, **changes):
    worker = replace(Worker.here(), **changes)
    return Batch(relay.join("shop", worker), "shop", [Message(worker=worker)])


def test_a_damaged_message_blocks_no_other(url, srv):
    relay = Relay(url, "plaingoods")
    with redis.Redis.from_url(url) as server:
        server.rpush("srv:plaingoods:messages", b"junk", zlib.compress(b'{"format": 2}'))
        relay.post(batch(relay, reason="finished"))
        output = srv("check", "-s", f"SRV_REDIS_URL={url}", "-s", "BOT_NAME=plaingoods", status=1)
        assert "2 damaged message(s)" in output.err
        assert "(run 1, " in output.out
        assert server.llen(relay.rejects) == 2


def test_a_worker_that_joins_late_is_in_the_same_run(url):
    relay = Relay(url, "plaingoods")
    relay.post(first := batch(relay))
    relay.post(batch(relay, reason="finished"))
    assert batch(relay).run == first.run


def test_a_failed_call_loses_no_figures(url, check, website, shop_model, monkeypatch):
    post, calls = Relay.post, count()

    def unreliable(self, batch):
        if next(calls) < 2:
            raise StoreError("The connection was reset")
        post(self, batch)

    monkeypatch.setattr(Relay, "post", unreliable)
    settings = {"SRV_MODEL": shop_model, "SRV_REDIS_URL": url, "BOT_NAME": "plaingoods"}
    assert crawl(PageSpider, settings, start_urls=product_urls(website)).stats["srv/store/errors"]
    assert check() == "pages: healthy (run 1, 48 pages, 1 worker(s))\n"
