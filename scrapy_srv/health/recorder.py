"""A crawl's line to the history. All its work is done in one thread, so no download waits."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from scrapy_srv.errors import SrvError, StoreError
from scrapy_srv.health.history import History
from scrapy_srv.health.messages import Batch, Message, QueuedPage, SiteReport, Witness
from scrapy_srv.health.reference import Reference, Subject
from scrapy_srv.health.relay import Relay
from scrapy_srv.health.runs import Run, Worker
from scrapy_srv.store.credentials import clean_html
from scrapy_srv.store.database import now
from scrapy_srv.utils.files import replacing
from scrapy_srv.utils.urls import clean_url

logger = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_SECONDS = (0.2, 1, 3)
"""The waits before each further try of a call that no later one would make up for."""
START_SECONDS = 2
WAITING_PAGES = 200


class Recorder:
    """Keeps each message until it has been delivered. `on_start` is called after the first is."""

    def __init__(
        self,
        connect: Callable[[], History | Relay],
        spider: str,
        job_folder: str | None,
        on_start: Callable[[], None],
    ) -> None:
        self.spider = spider
        self.failures = 0
        self.run = ""
        self._connect = connect
        self._on_start: Callable[[], None] | None = on_start
        self._job_file = Path(job_folder, "srv-run") if job_folder else None
        self._worker = Worker.here(resumable=bool(job_folder))
        self._reports: dict[str, Message] = {}
        self._pages: list[Message] = []
        self._heartbeat: Future[None] | None = None
        self._thread = ThreadPoolExecutor(1, "srv-record")

    @cached_property
    def destination(self) -> History | Relay:
        """Only for the recorder's own thread, since opening it may take long."""
        return self._connect()

    async def start(self) -> None:
        """Record that the run has begun. A destination that is busy or down is not waited for."""
        self._heartbeat = self._submit(self._flush)
        await asyncio.wait([asyncio.wrap_future(self._heartbeat)], timeout=START_SECONDS)

    def settle(self) -> tuple[History, Run] | None:
        """Judge the run, if it is recorded in a store. Its verdicts are those with findings."""
        if not isinstance(history := self.destination, History):
            return None
        history.settle()
        return history, history.run(self.run, all_sites=False)

    async def call(self, function: Callable[..., T], *arguments: Any) -> T | None:
        """Run a function after all that is waiting. Trouble with the store gives None."""
        return await asyncio.wrap_future(self._submit(function, *arguments))

    async def reference(self, subject: Subject, version: str) -> Reference:
        def fetch() -> Reference:
            return self.destination.reference(subject, version)

        attempt = (fetch,) if self.failures > len(RETRY_SECONDS) else (self._persist, fetch)
        return await self.call(*attempt) or Reference()

    def send(self, reports: Iterable[SiteReport]) -> None:
        """Send sites' reports, and a sign of life."""
        self._submit(self._reports.update, {it.id: Message(report=it) for it in reports})
        if self._heartbeat is None or self._heartbeat.done():
            self._heartbeat = self._submit(self._flush)

    def send_page(self, page: Witness | QueuedPage, secrets: list[str]) -> None:
        def post() -> None:
            page.url, page.html = clean_url(page.url), clean_html(page.html, secrets)
            if len(self._pages) < WAITING_PAGES:
                message = Message(witness=page) if isinstance(page, Witness) else Message(page=page)
                self._pages.append(message)
            if not self.failures:  # After one, the page waits for the next sign of life.
                self._flush()

        self._submit(post)

    async def finish(self, reason: str, *, idle: bool) -> None:
        """Send the reason for closing, with all that is still waiting."""

        def finish() -> None:
            self._worker = replace(self._worker, reason=reason, idle=idle)
            self._persist(self._flush)
            if self._job_file and self._worker.state == "finished":
                self._job_file.unlink(missing_ok=True)

        await self.call(finish)

    async def close(self) -> None:
        if "destination" in vars(self):
            await self.call(self.destination.close)
        self._thread.shutdown(wait=False)

    def _flush(self) -> None:
        self.run = self.run or self._join()
        worker = Message(worker=replace(self._worker, seen_at=now()))
        messages = [worker, *self._reports.values(), *self._pages]
        self.destination.post(Batch(self.run, self.spider, messages))
        self._reports.clear()
        self._pages.clear()
        if on_start := self._on_start:
            self._on_start = None
            on_start()

    def _join(self) -> str:
        """The id of the run. A job folder keeps it, and this worker's, until the run ends."""
        if self._job_file and self._job_file.exists():
            run, worker = self._job_file.read_text().split()
            self._worker = replace(self._worker, id=worker)
            return run
        run = self.destination.join(self.spider, self._worker)
        if self._job_file:
            with replacing(self._job_file) as file:
                file.write(f"{run} {self._worker.id}".encode())
        return run

    def _persist(self, function: Callable[[], T]) -> T:
        for seconds in RETRY_SECONDS:
            try:
                return function()
            except StoreError as error:
                self._note(error)
                time.sleep(seconds)
        return function()

    def _submit(self, function: Callable[..., T], *arguments: Any) -> Future[T | None]:
        def guarded() -> T | None:
            try:
                return function(*arguments)
            except Exception as error:
                self._note(error)
                return None

        return self._thread.submit(guarded)

    def _note(self, error: Exception) -> None:
        self.failures += 1
        if self.failures == 1:
            unforeseen = not isinstance(error, SrvError)
            logger.error("Recording the run failed: %s", error, exc_info=unforeseen and error)
