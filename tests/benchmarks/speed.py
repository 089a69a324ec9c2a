"""Time training, loading, extraction, the commands and a crawl on a file of examples.

    python -m tests.benchmarks.speed examples.jsonl --teach 3

Times are CPU time. The pages are served from loopback, and nothing else is requested.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import quantiles

from scrapy.http import HtmlResponse

import scrapy_srv
from scrapy_srv.errors import PageError, SrvError
from scrapy_srv.examples import read_examples, write_examples
from tests.crawling import scrapy_command
from tests.servers import Server

SPIDER = Path(__file__).with_name("spider.py")


def timed(call, *arguments):
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def run_command(folder, *arguments):
    """A command's output, CPU seconds and peak memory in MB."""
    command = scrapy_command(*arguments)
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def response_of(example):
    body = example["html"].encode(errors="replace")
    return HtmlResponse(example["url"] or "http://localhost/", body=body, encoding="utf-8")


def time_training(folder, examples):
    write_examples(examples, folder / "taught.jsonl")
    _, seconds, memory = run_command(folder, "srv", "train", "taught.jsonl", "-o", "model")
    size = (folder / "model").stat().st_size / 1024
    return {"taught": len(examples), "train_s": seconds, "train_mb": memory, "model_kb": size}


def time_python(source, examples):
    """`x_parse` is the time from bytes to a result, over the time that Scrapy takes to parse."""
    model, load_seconds = timed(scrapy_srv.load, source)

    def extract(response):
        try:
            return model.extract(response)
        except PageError:
            return None

    _, first = timed(extract, response_of(examples[0]))
    parsing, extracting = [], []
    for example in examples:
        parsing.append(timed(lambda response: response.selector, response_of(example))[1])
        extracting.append(timed(extract, response_of(example))[1])
    percentiles = quantiles(extracting * 2, n=100, method="inclusive")
    return {
        "pages": len(examples),
        "load_s": load_seconds,
        "first_page_ms": 1000 * first,
        "parse_ms": 1000 * sum(parsing) / len(examples),
        "extract_ms": 1000 * sum(extracting) / len(examples),
        "extract_p95_ms": 1000 * percentiles[94],
        "x_parse": sum(extracting) / sum(parsing),
        "slowest_page": examples[extracting.index(max(extracting))]["url"],
    }


def time_commands(folder, source, examples):
    """Whole processes, start-up included."""
    write_examples(examples, folder / "tested.jsonl")
    commands = {
        "help_s": ["--help"],
        "rules_s": ["srv", "rules", source],
        "extract_s": ["srv", "extract", source, "tested.jsonl"],
        "explain_s": ["srv", "explain", source, "tested.jsonl"],
        "evaluate_s": ["srv", "evaluate", "--model", source, "tested.jsonl"],
    }
    return {name: run_command(folder, *arguments)[1] for name, arguments in commands.items()}


def time_crawl(folder, source, examples, pages):
    """Beside the same spider with one XPath a field, to the place where the model found it."""
    model = scrapy_srv.load(source)
    places = [it.position for it in model.extract(response_of(examples[0])).evidence.values()]
    xpaths = [place if isinstance(place, str) else "//title" for place in places] or ["//img"]
    ways = {
        "selectors": ["-a", f"xpaths={json.dumps(xpaths)}"],
        "model": [
            *("-s", 'ADDONS={"scrapy_srv.Addon": 500}'),
            *("-s", f"SRV_MODEL={source}"),
            *("-s", f"SRV_IMAGES={model.image_filter is not None}"),
        ],
    }
    bodies = [response_of(example).body for example in examples]
    figures = {}
    with Server({f"/{n}": bodies[n % len(bodies)] for n in range(pages)}) as server:
        for way, options in ways.items():
            site = ["-L", "ERROR", "-a", f"site={server.url}", "-a", f"pages={pages}"]
            output, _, memory = run_command(folder, "runspider", SPIDER, *site, *options)
            figures |= {f"crawl_{way}_pages_per_s": float(output), f"crawl_{way}_mb": memory}
    share = figures["crawl_model_pages_per_s"] / figures["crawl_selectors_pages_per_s"]
    return figures | {"crawl_share": share}


def measure(options, folder):
    examples = [example for example in read_examples(options.examples) if "html" in example]
    taught = 0 if options.model else options.teach
    if not (tested := examples[taught:]):
        raise SystemExit("no saved page is left to time; lower --teach or add pages")
    if options.model:
        source = (
            str(Path(options.model).resolve()) if Path(options.model).exists() else options.model
        )
    else:
        source = str(folder / "model")
        yield time_training(folder, examples[:taught])
    if "python" in options.interfaces:
        yield time_python(source, tested)
    if "commands" in options.interfaces:
        yield time_commands(folder, source, tested)
    if "crawl" in options.interfaces:
        yield time_crawl(folder, source, tested, options.crawl_pages)


def main(arguments=None):
    interfaces = ["python", "commands", "crawl"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("examples", help="a JSON Lines or CSV file with saved pages")
    parser.add_argument("--teach", type=int, default=3, help="train on this many first pages")
    parser.add_argument("--model", help="time this model, and train none")
    parser.add_argument("--interfaces", nargs="*", choices=interfaces, default=interfaces)
    parser.add_argument("--crawl-pages", type=int, default=2000)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        for figures in measure(options, Path(folder)):
            rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in figures.items()}
            print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    try:
        main()
    except SrvError as error:
        raise SystemExit(error) from error
