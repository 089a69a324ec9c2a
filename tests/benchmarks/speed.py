"""Time each feature through Python, the commands, crawls and the labelling page.

    python -m tests.benchmarks.speed examples.jsonl --teach 3

The pages are served from loopback, and nothing else is requested.
"""

import argparse
import json
import tempfile
from pathlib import Path

import scrapy_srv
from scrapy_srv.schema.files import read_examples, write_examples
from tests.benchmarks import commands, crawls, downloads, labelling, python_api
from tests.benchmarks.timing import Workload

INTERFACES = {
    "python": python_api,
    "commands": commands,
    "crawl": crawls,
    "downloads": downloads,
    "labelling": labelling,
}


def measure(options, folder):
    examples = [example for example in read_examples(options.examples) if "html" in example]
    teach = 0 if options.model else options.teach
    work = Workload(folder, examples[:teach], examples[teach:], options.crawl_pages)
    if not work.tested:
        raise SystemExit("no saved page is left to time; lower --teach or add pages")
    write_examples(work.tested, folder / "tested.jsonl")
    if options.model:
        scrapy_srv.load(options.model).save(folder / "model")
    else:
        write_examples(work.taught, folder / "taught.jsonl")
        seconds = work.seconds("srv", "train", "taught.jsonl", "-o", "model")
        size = (folder / "model").stat().st_size / 1024
        yield {"training": {"pages": teach, "train_s": seconds, "model_kb": size}}
    for name in options.interfaces:
        yield {name: INTERFACES[name].measure(work)}


def rounded(value):
    if isinstance(value, dict):
        return {name: rounded(own) for name, own in value.items()}
    return round(value, 2) if isinstance(value, float) else value


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("examples", help="a JSON Lines or CSV file with saved pages")
    parser.add_argument("--teach", type=int, default=3, help="train on this many first pages")
    parser.add_argument("--model", help="time this model, and train none")
    parser.add_argument("--interfaces", nargs="*", choices=INTERFACES, default=[*INTERFACES])
    parser.add_argument("--crawl-pages", type=int, default=2000)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        for figures in measure(options, Path(folder)):
            print(json.dumps(rounded(figures)), flush=True)


if __name__ == "__main__":
    try:
        main()
    except scrapy_srv.SrvError as error:
        raise SystemExit(error) from error
