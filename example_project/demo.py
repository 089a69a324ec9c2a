"""Serve the example site and run the real commands against it.

    python demo.py           teach from three pages, then crawl for items and images
    python demo.py repair    a healthy run, a redesign, the alarm, the repair, and right items again
    python demo.py heal      a spider's own selectors break, and what it taught fills the gap

Everything that it writes goes to output/, but for the model in plaingoods/models/.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from website import Website

EXAMPLES = Path("output/examples.jsonl")
ITEMS = Path("output/items.jsonl")
STORE = "output/store"


def say(text: str) -> None:
    print(f"\n== {text}", flush=True)


def scrapy(command: str, *, status: int = 0) -> None:
    print(f"$ scrapy {command}", flush=True)
    done = subprocess.run([sys.executable, "-m", "scrapy", *shlex.split(command)], check=False)
    if done.returncode != status:
        sys.exit(f"The command exited with {done.returncode}, not {status}.")


def crawl(site: Website, options: str = "", spider: str = "shop") -> dict[str, dict]:
    scrapy(f"crawl {spider} -a site={site.url} -O {ITEMS} -L WARNING {options}".strip())
    items = map(json.loads, ITEMS.read_text(encoding="utf-8").splitlines())
    return {item["url"].removeprefix(site.url): item for item in items}


def all_right(site: Website, items: dict[str, dict], without: tuple = ()) -> bool:
    """Compare the items with what the site really sells."""
    right = [
        items.get(product.path, {}).get(name) == value
        for product in site.products
        for name, value in product.fields.items()
        if name not in without
    ]
    print(f"{sum(right)} of {len(right)} values are right, in {len(site.products)} products.")
    return all(right)


def teach_and_crawl(site: Website) -> bool:
    say("Teach it three pages")
    scrapy(f"srv train {EXAMPLES} -o plaingoods/models/shop")
    say("Crawl the shop with that model, and the journal with builtin:article")
    items = crawl(site)
    for entry in site.products[5], site.articles[0]:
        item = items[entry.path]
        item["images"] = [image["path"] for image in item["images"]]
        lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in item.items())
        print("{", ",\n".join(lines), "}", sep="\n")
    images = len(list(Path("output/images").rglob("*.jpg")))
    print(f"\nSaved {len(items)} items in {ITEMS}, and {images} images in output/images.")
    return all_right(site, items)


def break_and_repair(site: Website) -> bool:
    nightly = f"-s SRV_MODEL=store:{STORE} -s SRV_IMAGES=False"
    say("Teach a store three pages")
    scrapy(f"srv store import {EXAMPLES} --store {STORE}")
    scrapy(f"srv retrain --store {STORE}")
    say("A healthy run, which remembers some pages' values")
    all_right(site, crawl(site, nightly))
    scrapy(f"srv check --store {STORE}")
    say("Overnight the shop is redesigned, and a fifth of its prices change")
    site.redesigned = True
    for product in site.products[::5]:
        product.price += 2
    all_right(site, crawl(site, f"{nightly} --logfile output/drift.log"))
    scrapy(f"srv check --store {STORE}", status=1)
    say("Repair it, with no new label")
    scrapy(f"srv repair --store {STORE}")
    say("The next run")
    mended = all_right(site, crawl(site, nightly))
    scrapy(f"srv check --store {STORE} --report output/health.html")
    return mended


def learn_and_heal(site: Website) -> bool:
    def night(log: str) -> tuple[dict[str, dict], bool]:
        # One request at a time, so that every run heals the same pages first.
        options = f"-s CONCURRENT_REQUESTS=1 -L INFO --logfile output/{log}.log"
        items = crawl(site, options, "handwritten")
        return items, all_right(site, items, without=("added", "reviews"))

    say("A spider with its own selectors runs as ever, and its items are learned")
    night("learn")
    lines = Path("output/learn.log").read_text(encoding="utf-8").splitlines()
    print(*(line.partition("INFO: ")[2] for line in lines if "INFO: From " in line))
    scrapy(f"srv check --store {STORE}")
    say("Overnight the shop is redesigned, and every selector breaks")
    site.redesigned = True
    items, healed = night("heal")
    print(json.dumps(items[site.products[5].path], indent=2))
    say("The check fails, and gives the new selectors")
    scrapy(f"srv check --store {STORE} --report output/health.html", status=1)
    return healed


def main() -> None:
    stories = {(): teach_and_crawl, ("repair",): break_and_repair, ("heal",): learn_and_heal}
    story = stories.get(tuple(sys.argv[1:]))
    if story is None:
        sys.exit(__doc__)
    os.chdir(Path(__file__).parent)
    shutil.rmtree("output", ignore_errors=True)
    Path("output").mkdir()
    with Website() as site:  # On a free port, so the examples' URLs must follow it there.
        labels = Path("examples.jsonl").read_text(encoding="utf-8")
        EXAMPLES.write_text(labels.replace("http://127.0.0.1:8484", site.url), encoding="utf-8")
        sys.exit(0 if story(site) else 1)


if __name__ == "__main__":
    main()
