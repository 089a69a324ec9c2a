"""The manual's commands run as they are written, against a shop on loopback."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scrapy_srv.commands import subcommands
from scrapy_srv.schema.files import write_examples
from tests.archives.records import response, write_warc
from tests.crawling import SETTINGS
from tests.docs.pages import NAMES, blocks, page

SHOP = {"lamp": ("Desk lamp", 19.5), "stool": ("Oak stool", 45), "chair": ("Reed chair", 80.25)}
PRODUCT = (
    '<title>{0}</title><nav><a href="/">Home</a></nav><h1>{0}</h1><p class="price">€{1:.2f}</p>'
)
OLD_SPIDER = """
import scrapy

class OldSpider(scrapy.Spider):
    name = "old_spider"
    start_urls = {urls}

    def parse(self, response):
        yield {{"url": response.url, "name": response.css("h1::text").get()}}
"""


def commands_of(name):
    """Without synopses, and without whatever follows a pipe."""
    lines = "".join(blocks(name, "sh")).replace("\\\n", "").splitlines()
    return [re.split(r"[|#]", it)[0] for it in lines if it.startswith("scrapy ") and "[" not in it]


@pytest.fixture
def shop(serve):
    pages = {f"/{path}": PRODUCT.format(*product) for path, product in SHOP.items()}
    return serve(pages | {"/": "".join(f'<a href="{path}">More</a>' for path in pages)}).url


@pytest.fixture
def shell(shop):
    def run(command, folder):
        done = subprocess.run(
            command.replace("https://shop.example", shop),
            shell=True,
            cwd=folder,
            env=os.environ | {"PATH": str(Path(sys.executable).parent)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    return run


def configure(project, text=""):
    quiet = {name: value for name, value in SETTINGS.items() if name != "ADDONS"}
    with (project / "shop/settings.py").open("a") as file:
        file.write(text + "".join(f"{name} = {value!r}\n" for name, value in quiet.items()))


def test_the_readme(shell, shop, tmp_path):
    start, unlabelled, train, extract, crawl = commands_of("README")
    shell(start, tmp_path)
    project = tmp_path / "shop"
    [examples], [settings] = blocks("README", "csv"), blocks("README", "python")
    (project / "examples.csv").write_text(examples.replace("https://shop.example", shop))
    configure(project, settings)
    shell(train, project)
    items = [
        {"url": f"{shop}/{path}", "name": name, "price": price}
        for path, (name, price) in SHOP.items()
    ]
    assert json.loads(shell(extract, project)) == items[2]
    for command in unlabelled, crawl:
        shell(command, project)
        crawled = map(json.loads, (project / "items.jsonl").read_text().splitlines())
        found = [{name: item[name] for name in items[0]} for item in crawled]
        assert sorted(found, key=str) == sorted(items, key=str)


@pytest.fixture
def project(shell, shop, website, shop_model, tmp_path):
    """A project with the files that the pages take for granted."""
    shell("scrapy startproject shop .", tmp_path)
    configure(tmp_path, 'ADDONS = {"scrapy_srv.Addon": 500}\n')
    examples = [website.example(it) | {"site": f"{n % 2}"} for n, it in enumerate(website.products)]
    for example in examples:
        example["fields"] = {name: example["fields"][name] for name in ("name", "price")}
    write_examples(examples[:8], tmp_path / "examples.jsonl")
    write_examples(examples[8:11], tmp_path / "my-shop.jsonl")
    write_examples([it | {"images": None} for it in examples[8:11]], tmp_path / "held-out.jsonl")
    files = {
        "more.csv": f"url,name\n{shop}/lamp,Desk lamp\n",
        "labels.csv": f"url,name,price,tags\n{shop}/lamp,Desk lamp,19.50,Home\n",
        "saved/lamp.html": PRODUCT.format(*SHOP["lamp"]),
        "models/shop": Path(shop_model).read_text("utf-8"),
        "shop/spiders/old.py": OLD_SPIDER.format(urls=[it["url"] for it in examples[11:14]]),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    records = [response(it["url"], it["html"]) for it in examples[8:11]]
    write_warc(tmp_path / "crawl.warc.gz", records)
    items = [{"url": it["url"], **it["fields"]} for it in examples[8:11]]
    (tmp_path / "feed.jsonl").write_text("\n".join(map(json.dumps, items)))
    (tmp_path / ".scrapy/httpcache").mkdir(parents=True)
    shell("scrapy srv store import held-out.jsonl", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "name",
    [
        "archives",
        "builtins",
        "commands",
        "ready-spider",
        "evaluation",
        "formats",
        "labelling",
        "store",
    ],
)
def test_a_page(name, shell, project):
    # One never ends, one needs pages that are not ours, and one trains a hundred image filters.
    left_out = re.compile(r"srv label|--no-layouts|--ablation")
    commands = [command for command in commands_of(name) if not left_out.search(command)]
    assert commands
    for command in commands:
        shell(command, project)


def test_every_option_that_is_named_exists(srv):
    actions = [["store", it] for it in ("import", "import-feed", "export")]
    known = "".join(srv(*it, "--help").out for it in [*zip(subcommands()), *actions])
    own_parser = re.compile(r"^## Measure.*?(?=^## |\Z)|^python -m .*?$", re.MULTILINE | re.DOTALL)
    text = "".join(own_parser.sub("", page(name)) for name in NAMES)
    named = set(re.findall(r"(?<![\w#-])--[a-z][a-z-]+", text))
    assert named
    assert named - set(re.findall(r"--[a-z-]+", known)) == set()
