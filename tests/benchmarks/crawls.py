"""Crawls of the pages, served from loopback, beside a spider with one XPath a field."""

import json
import re

import scrapy_srv
from tests.benchmarks.timing import response_of
from tests.servers import Server

ADDON = ["-s", 'ADDONS={"scrapy_srv.Addon": 500}']
WITH_MODEL = [*ADDON, "-s", "SRV_MODEL=model"]
WITH_STORE = [*ADDON, "-s", "SRV_MODEL=store:crawl-store"]
SHORT_CRAWL = 200
"""Pages for the crawls that are slow by nature, or short in real use."""


def measure(work):
    bodies = [response_of(example).body for example in work.tested]
    routes = {f"/page/{n}": bodies[n % len(bodies)] for n in range(work.crawl_pages)}
    short = list(routes)[:SHORT_CRAWL]
    routes["/"] = "".join(f'<a href="{path}">{path}</a>' for path in short)
    work.scrapy("srv", "models", "--add", "model", "--store", "crawl-store")
    with Server(routes) as server:
        pages = ["pages", "-a", f"site={server.url}", "-a", f"pages={work.crawl_pages}"]
        few = [*pages, "-a", f"pages={len(short)}"]
        # Links that the pages hold are found, but not followed.
        index = ["-a", f"start_urls={server.url}/", "-a", r"deny=^(?!http://[^/]+/(page/\d+)?$)"]
        figures = {
            "selectors": crawl(work, *pages, "-a", f"xpaths={json.dumps(xpaths(work))}"),
            "model": crawl(work, *pages, *WITH_MODEL),
            "store": crawl(work, *pages, *WITH_STORE),
            "store_again": crawl(work, *pages, *WITH_STORE),
            "images": crawl(work, *few, *WITH_MODEL, "-s", "SRV_IMAGES=1"),
            "pipeline": crawl(
                work, *few, *WITH_MODEL, "-a", "carry_html=1", "-s", "SRV_HTML_FIELD=html"
            ),
            "ready": crawl(work, "srv", *index, *WITH_MODEL),
            "collect": crawl(work, "srv_collect", *index, *ADDON, "-a", "store=collect-store"),
        }
        routes |= {path: redesigned(routes[path]) for path in short}
        figures["redesigned"] = crawl(work, *few, *WITH_STORE)
        for own in figures.values():
            own["share"] = own["pages_per_s"] / figures["selectors"]["pages_per_s"]
        for name, *options in ["check", "--report", "health.html"], ["repair"]:
            figures[f"{name}_s"] = work.seconds("srv", name, *options, *WITH_STORE, statuses=(0, 1))
    return figures


def crawl(work, *arguments):
    return json.loads(work.scrapy("crawl", *arguments)[0])


def xpaths(work):
    """To the places where the model finds its values on the first page."""
    result = scrapy_srv.load(work.folder / "model").extract(response_of(work.tested[0]))
    places = [evidence.position for evidence in result.evidence.values()]
    return [place if isinstance(place, str) else "//title" for place in places] or ["//img"]


def redesigned(body):
    """The page without its class names and ids, and with other tags."""
    body = re.sub(rb"\b(class|id)=", rb"data-\1=", body)
    return re.sub(rb"(</?)(?:div|p|h\d|table|tr|td|ul|li)\b", rb"\1section", body)
