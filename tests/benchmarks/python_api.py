"""The Python interface, in CPU time."""

from contextlib import suppress
from statistics import fmean

import scrapy_srv
from scrapy_srv.errors import PageError
from tests.benchmarks.timing import response_of, seconds


def measure(work):
    """`x_parse` is the time from bytes to a result, over the time that Scrapy takes to parse."""
    load = seconds(scrapy_srv.load, work.folder / "model")
    model, images = scrapy_srv.load(work.folder / "model"), scrapy_srv.load("builtin:images")
    calls = {
        "parse": lambda response: response.selector,
        "extract": model.extract,
        "explain": model.explain,
        "images": images.extract,
    }
    first = {name: time_page(call, work.tested[0]) for name, call in calls.items()}
    times = {name: [time_page(call, it) for it in work.tested] for name, call in calls.items()}
    slowest = max(times["extract"])
    return {
        "pages": len(work.tested),
        "load_s": load,
        "first_page_ms": 1000 * first["extract"],
        **{f"{name}_ms": 1000 * fmean(own) for name, own in times.items()},
        "x_parse": sum(times["extract"]) / sum(times["parse"]),
        "slowest_ms": 1000 * slowest,
        "slowest_page": work.tested[times["extract"].index(slowest)]["url"],
    }


def time_page(call, example):
    def attempt(response):
        with suppress(PageError):
            call(response)

    return seconds(attempt, response_of(example))
