"""A note that a crawl has begun, which stays until the history has its run.

It is a plain file, so that it can be written when the database or Redis cannot.
"""

from pathlib import Path
from urllib.parse import quote, unquote

from scrapy_srv.errors import StoreError
from scrapy_srv.health.messages import dumps, loads
from scrapy_srv.health.runs import Worker
from scrapy_srv.utils.files import replacing

_SUFFIX = ".json"


class Attempts:
    def __init__(self, store: str | Path) -> None:
        self._store = store
        self._folder = Path(store, "starting").expanduser()

    def add(self, spider: str) -> None:
        if not self._folder.parent.exists():  # Then no earlier run can pass for this one.
            return
        try:
            with replacing(self._path(spider)) as file:
                file.write(dumps(Worker.here()).encode())
        except OSError as error:
            raise StoreError(f"Cannot use the store in {self._store}: {error}") from error

    def remove(self, spider: str) -> None:
        self._path(spider).unlink(missing_ok=True)

    def spiders(self) -> list[str]:
        return [unquote(path.stem) for path in self._folder.glob(f"*{_SUFFIX}")]

    def failed(self, spider: str) -> Worker | None:
        """The process that began the spider's latest crawl, if it is gone and left no run."""
        try:
            worker = loads(self._path(spider).read_bytes(), Worker)
        except FileNotFoundError:
            return None
        return worker if worker.state == "crashed" else None

    def _path(self, spider: str) -> Path:
        return self._folder / f"{quote(spider, safe='')}{_SUFFIX}"
