"""A crawl's line to the history. All its work is done in one thread, so no download waits."""

import asyncio
import logging
import os
import socket
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from scrapy_srv.errors import SrvError
from scrapy_srv.health.history import History, Message
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.relay import Relay
from scrapy_srv.health.runs import Worker
from scrapy_srv.store.credentials import clean_html
from scrapy_srv.store.database import now
from scrapy_srv.utils.files import replacing
from scrapy_srv.utils.urls import clean_url

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Recorder:
    def __init__(self, destination: History | Relay, spider: str, job_folder: str | None) -> None:
        self.destination = destination
        self.spider = spider
        self.failures = 0
        self._job_file = Path(job_folder, "srv-run") if job_folder else None
        self.run, self._worker_id = self._identity()
        self._thread = ThreadPoolExecutor(1, "srv-record")
        destination.post(self.run, spider, [self._worker(None)])

    async def call(self, function: Callable[..., T], *arguments: Any) -> T | None:
        """Run a function after all that is waiting. Trouble with the store gives None."""
        return await asyncio.wrap_future(self._submit(function, *arguments))

    async def reference(self, subject: Subject) -> Reference:
        return await self.call(self.destination.reference, subject) or Reference()

    def send(self, reports: Iterable[Message], reason: str | None = None) -> None:
        """Send sites' reports, and a sign of life or the reason for closing."""
        messages = [*({"report": report} for report in reports), self._worker(reason)]
        self._submit(self.destination.post, self.run, self.spider, messages)

    def send_page(self, kind: str, url: str, html: str, secrets: list[str], **more: Any) -> None:
        def post() -> None:
            page = {"url": clean_url(url), **more}
            if kind == "page" and isinstance(self.destination, History):
                page |= {"html": html, "secrets": secrets}  # The queue cleans what it keeps.
            else:
                page["html"] = clean_html(html, secrets)
            self.destination.post(self.run, self.spider, [{kind: page}])

        self._submit(post)

    def is_pausing(self, reason: str) -> bool:
        return Worker(**self._worker(reason)["worker"]).state == "paused"

    async def close(self, reason: str) -> None:
        await self.call(self.destination.close)
        self._thread.shutdown()
        if self._job_file and not self.is_pausing(reason):
            self._job_file.unlink(missing_ok=True)

    def _identity(self) -> list[str]:
        """The ids of the run and of this worker, which a job folder keeps until the run ends."""
        if self._job_file and self._job_file.exists():
            return self._job_file.read_text().split()
        ids = [self.destination.join(self.spider), uuid4().hex]
        if self._job_file:
            with replacing(self._job_file) as file:
                file.write(" ".join(ids).encode())
        return ids

    def _worker(self, reason: str | None) -> Message:
        place = socket.gethostname(), os.getpid()
        worker = Worker(self._worker_id, *place, bool(self._job_file), now(), reason)
        return {"worker": asdict(worker)}

    def _submit(self, function: Callable[..., T], *arguments: Any) -> Future[T | None]:
        def guarded() -> T | None:
            try:
                return function(*arguments)
            except Exception as error:
                self.failures += 1
                if self.failures == 1:
                    unforeseen = not isinstance(error, SrvError)
                    logger.error("The run's history is incomplete: %s", error, exc_info=unforeseen)
                return None

        return self._thread.submit(guarded)
