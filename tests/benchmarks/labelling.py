"""The labelling page in Chromium, in the seconds that a person waits. It loads nothing remote."""

import shutil
from functools import partial
from statistics import median
from time import perf_counter

from scrapy_srv.schema.files import write_examples
from tests.benchmarks import timing
from tests.labeling.driving import Labeller, label_command, launch_chromium, open_tab

ROUNDS = 5
waited = partial(timing.seconds, clock=perf_counter)


def measure(work):
    if not shutil.which("chromium"):
        return {"skipped": "needs chromium on PATH"}
    from playwright.sync_api import sync_playwright

    folder = make_store(work)
    with sync_playwright() as driver:
        tab, start = open_tab(launch_chromium(driver)), perf_counter()
        tab.set_default_timeout(600_000)
        with label_command(folder) as address:
            person = Labeller(tab, address)
            figures = {"first_page_s": perf_counter() - start}
            wait_for_learner(person)
            rounds = [label_page(person) for _ in range(ROUNDS) if person.url]
            for name in rounds[0]:
                times = [own[name] for own in rounds]
                figures |= {f"{name}_s": median(times), f"{name}_worst_s": max(times)}
            return figures | {"use_model_s": waited(person.press, "m")}


def make_store(work):
    """The taught pages with their labels, and the others in the queue."""
    queued = [{"url": it["url"], "html": it["html"]} for it in work.tested]
    (folder := work.folder / "labelling").mkdir()
    write_examples([*work.taught, *queued], folder / "pages.jsonl")
    store = ["--store", folder / "srv-store"]
    work.scrapy("srv", "store", "import", folder / "pages.jsonl", *store)
    work.scrapy("srv", "models", "--add", "model", *store)
    return folder


def label_page(person):
    times = {
        "plain_view": waited(person.press, "v", "v") / 2,
        "pictures": waited(person.press, "P", "P") / 2,
        "pick": pick(person),
    }
    person.tab.wait_for_timeout(700)  # The page refuses a save that follows new answers at once.
    times["next_page"] = waited(person.press, "Enter")
    times["learn"] = waited(wait_for_learner, person)
    return times


def pick(person):
    """Find the first text with an `e` in it, pick it for a new field, and delete the field."""
    person.add_field("benchmark")
    seconds = waited(person.press, "/", "e", "Enter")
    person.tab.click("[data-field=benchmark] .value")
    person.press("d")
    person.tab.get_by_text("Delete the field", exact=True).click()
    person.settle()
    return seconds


def wait_for_learner(person):
    person.tab.wait_for_selector("#learner:not(.busy)", state="attached")
    person.settle()
