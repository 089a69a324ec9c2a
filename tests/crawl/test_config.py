import sys

import pytest
from scrapy.settings import Settings

from scrapy_srv.crawling.config import Config, register_features
from scrapy_srv.errors import SettingsError
from tests.crawling import PageSpider, crawl, run_scrapy


def test_settings_can_be_strings_from_the_command_line():
    given = {
        "SRV_MODEL": "store:shop",
        "SRV_MODELS": '{"/blog/": "builtin:article", "/help/": null}',
        "SRV_IMAGES": "1",
        "SRV_MIN_CONFIDENCE": "0",
        "SRV_REQUIRED_FIELDS": "name, price",
    }
    config = Config.from_settings(Settings(given))
    assert (config.images, config.min_confidence, config.store) == (True, 0, "shop")
    assert config.required_fields == ("name", "price")
    sources = [config.source_for(path) for path in ("/blog/help/", "/help/", "/lamp")]
    assert sources == ["builtin:article", None, "store:shop"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"SRV_MIN_CONFIDENCE": 50}, "SRV_MIN_CONFIDENCE must be a number from 0 to 1, not 50"),
        ({"SRV_IMAGES": "perhaps"}, "SRV_IMAGES must be True or False"),
        ({"SRV_MODELS": {"(": "a"}}, "SRV_MODELS must be a dict.*unterminated"),
        ({"SRV_MODELS": ["a"]}, "SRV_MODELS must be a dict"),
        ({"SRV_MODEL": 3}, "SRV_MODEL must be a string"),
        ({"SRV_IMAGE": True}, "Did you mean SRV_IMAGES"),
        ({"SRV_PRUNE_IMAGES": True}, "needs SRV_IMAGES"),
        ({"SRV_REPAIR": True}, "SRV_REPAIR needs"),
        ({"SRV_FEATURE_MODULES": ["no_such_module"]}, "cannot import no_such_module"),
        ({"SRV_MODEL": "no/such/model"}, "SRV_MODEL: .*no/such/model"),
        ({"SRV_MODELS": {"x": "builtin:nothing"}}, "SRV_MODELS: .*nothing"),
    ],
)
def test_a_bad_setting_stops_the_crawl_at_its_start(serve, settings, message):
    server = serve({})
    with pytest.raises(SettingsError, match=message):
        crawl(PageSpider, settings, start_urls=[server.url])
    assert server.requests == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("crawl srv -a start_urls=http://127.0.0.1/ -a model=none", "SRV_MODEL: cannot read"),
        ("crawl srv -s SRV_MIN_CONFIDENCE=50%", "SRV_MIN_CONFIDENCE must be"),
        ("crawl srv_collect -a start_urls=shop.example", "start_urls: 'shop.example' is not"),
    ],
)
def test_the_user_gets_one_line_and_keeps_the_old_feed(tmp_path, arguments, message):
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = own_settings")
    (tmp_path / "own_settings.py").write_text('ADDONS = {"scrapy_srv.Addon": 500}')
    (feed := tmp_path / "items.jsonl").write_text("{}")
    done = run_scrapy(*arguments.split(), "-O", feed.name, "-L", "ERROR", cwd=tmp_path, status=1)
    [line] = done.stderr.splitlines()
    assert f"[scrapy_srv] ERROR: {message}" in line
    assert feed.read_text() == "{}"


def test_the_shell_opens_before_there_is_a_model(tmp_path):
    settings = ["-s", 'ADDONS={"scrapy_srv.Addon": 500}', "-s", "SRV_MODEL=none"]
    assert run_scrapy("shell", "-c", "6 * 7", *settings, cwd=tmp_path).stdout == "42\n"


def test_feature_modules_are_imported(tmp_path, monkeypatch):
    (tmp_path / "own_features.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    register_features(Settings({"SRV_FEATURE_MODULES": ["own_features"]}))
    assert sys.modules.pop("own_features")
