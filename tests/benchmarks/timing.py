"""What each part of the benchmark works on, and its clocks."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from scrapy.http import HtmlResponse

from tests.crawling import scrapy_command

PROJECT = {
    "SCRAPY_SETTINGS_MODULE": "tests.benchmarks.project",
    "PYTHONPATH": str(Path(__file__).parents[2]),
}


@dataclass(frozen=True)
class Workload:
    """`folder` has the examples as taught.jsonl and tested.jsonl, and the model as `model`."""

    folder: Path
    taught: list
    tested: list
    crawl_pages: int

    def scrapy(self, *arguments, statuses=(0,)):
        """Run a command, and give its output and its CPU seconds, start-up included.

        Each one prints something, which tells a failed check from a crash.
        """
        command = scrapy_command(*arguments)
        with subprocess.Popen(
            command, cwd=self.folder, env=os.environ | PROJECT, stdout=subprocess.PIPE, text=True
        ) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in statuses or not output:
            raise SystemExit(f"failed: {' '.join(command)}")
        return output, usage.ru_utime + usage.ru_stime

    def seconds(self, *arguments, **options):
        return self.scrapy(*arguments, **options)[1]


def seconds(call, *arguments, clock=time.process_time):
    start = clock()
    call(*arguments)
    return clock() - start


def response_of(example):
    body = example["html"].encode(errors="replace")
    return HtmlResponse(example["url"] or "http://localhost/", body=body, encoding="utf-8")
