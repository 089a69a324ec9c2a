"""The examples in the pages about crawling work, and the pages list everything."""

import re
import runpy
from dataclasses import fields

import pytest
from scrapy.settings import Settings

from scrapy_srv.commands import subcommands
from scrapy_srv.crawling.config import Config
from scrapy_srv.schema.files import read_examples
from tests.crawling import crawl, product_urls
from tests.docs.pages import ROOT, blocks, page


@pytest.fixture
def names_defined_in(tmp_path):
    def run(name):
        (path := tmp_path / f"{name}.py").write_text("\n".join(blocks(name, "python")))
        return runpy.run_path(str(path))

    return run


@pytest.mark.parametrize("name", ["settings", "crawling", "scheduling"])
def test_the_settings_are_valid(names_defined_in, name):
    settings = {key: value for key, value in names_defined_in(name).items() if key.isupper()}
    assert Config.from_settings(Settings(settings)).model


def test_the_spider_gets_items(names_defined_in, website, shop_model):
    spider = names_defined_in("crawling")["ShopSpider"]
    done = crawl(spider, {"SRV_MODEL": shop_model}, start_urls=[website.url])
    assert {item["name"] for item in done.items} == {it.name for it in website.products[:12]}


def test_the_signal_handler_is_called(names_defined_in, website, shop_model, caplog):
    website.redesigned = True
    spider = names_defined_in("stats")["WatchfulSpider"]
    crawl(spider, {"SRV_MODEL": shop_model}, start_urls=product_urls(website), parse=lambda _: {})
    assert "price on 127.0.0.1: " in caplog.text


def test_the_examples_files_are_read(tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages/lamp.html").write_text("<h1>Desk lamp</h1>")
    for language in "json", "csv":
        (path := tmp_path / f"examples.{language}").write_text(blocks("formats", language)[0])
        assert read_examples(path, lists={"tags": ","})[0]["fields"]["tags"] == ["steel", "office"]


def test_every_setting_stat_and_command_is_listed():
    settings = [f"`SRV_{setting.name.upper()}`" for setting in fields(Config)]
    assert [name for name in settings if name not in page("settings")] == []
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("scrapy_srv/*.py"))
    stats = re.findall(r'"(srv/[\w/]+)"', source)
    assert stats
    assert [name for name in stats if f"`{name}`" not in page("stats")] == []
    assert [name for name in subcommands() if f"[`{name}`]" not in page("commands")] == []
