import os
import socket
from contextlib import ExitStack

import pytest
from hypothesis import settings
from scrapy.cmdline import execute
from scrapy.settings import Settings

import scrapy_srv
from example_project.website import Website
from scrapy_srv.utils import addresses
from tests.crawling import SETTINGS
from tests.servers import Server

# Without this, the cookies middleware would download the list of public suffixes.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def website():
    """The example site, running."""
    with Website() as site:
        yield site


@pytest.fixture
def serve():
    """Starts loopback servers that stop with the test: `serve({"/": "<p>Hello"}).url`."""
    with ExitStack() as servers:
        yield lambda routes, host="127.0.0.1": servers.enter_context(Server(routes, host))


@pytest.fixture
def dns(monkeypatch):
    """Stands in for the resolver: only numbers, and the names put in this dict, have an address."""
    names, real = {}, socket.getaddrinfo

    def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
        return real(names.get(host, host), port, family, type, proto, flags | socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(addresses, "_look_up", addresses._look_up.__wrapped__)
    return names


@pytest.fixture(scope="session")
def shop_model(tmp_path_factory):
    """The path of a model taught the fields of three of the example site's products."""
    with Website() as site:
        examples = [site.example(product) for product in site.products[:3]]
    path = tmp_path_factory.mktemp("models") / "shop"
    model = scrapy_srv.train({key: e[key] for key in ("url", "html", "fields")} for e in examples)
    model.save(path)
    return str(path)


@pytest.fixture
def srv(capsys, monkeypatch, tmp_path):
    """Runs `scrapy srv` in this process, in `tmp_path`, and returns its `.out` and `.err`.

    A command that downloads pages needs a process of its own: see `tests.crawling.run_scrapy`.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("scrapy_srv.commands._download.AsyncCrawlerProcess", None)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            execute(["scrapy", "srv", *map(str, arguments)], Settings(SETTINGS))
        output = capsys.readouterr()
        assert stop.value.code == status, output.out + output.err
        return output

    return run
