"""Reading a file or a folder, whatever it holds, one page at a time."""

import gzip
import logging
import mimetypes
import os
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, urljoin

from scrapy_srv.archives import httpcache
from scrapy_srv.archives.pages import HEAD_BYTES, ArchivedPage, Damage, Entry, is_page
from scrapy_srv.archives.warc import read_warc
from scrapy_srv.errors import ExamplesError
from scrapy_srv.page.document import MAX_BYTES
from scrapy_srv.utils.urls import clean_url

logger = logging.getLogger(__name__)


def is_archive(path: str | os.PathLike[str]) -> bool:
    return Path(path).is_dir() or _is_warc(Path(path))


class Archive:
    """The pages of a WARC file or a saved page, or of all that a folder holds, caches included.

    `url` is where a saved page, or the top of a folder of them, came from. With `json`, JSON
    responses and files are pages too.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, url: str | None = None, json: bool = False
    ) -> None:
        self.path = Path(path)
        self.url = url
        self.json = json
        self.bytes_read = 0

    def __iter__(self) -> Iterator[ArchivedPage]:
        """What is damaged is logged and skipped."""
        if not self.path.exists():
            raise ExamplesError(f"There is no file or folder {self.path}.")
        for entry in self.entries():
            if isinstance(entry, Damage):
                logger.warning("Skipped %s", clean_url(str(entry)))
            else:
                yield entry

    @cached_property
    def size(self) -> int:
        """What `bytes_read` comes to."""
        return sum(_size(source) for source in self._sources() if isinstance(source, Path))

    def entries(self) -> Iterator[Entry]:
        """The pages and the damage, in the order of the files' names."""
        self.bytes_read = 0
        for source in self._sources():
            if isinstance(source, Damage):
                yield source
                continue
            before = self.bytes_read
            try:
                yield from self._read(source)
            except (OSError, EOFError, zlib.error) as error:
                reason = getattr(error, "strerror", None) or error
                yield Damage(str(source), f"cannot read the file: {reason}")
            self.bytes_read = before + _size(source)

    def _sources(self) -> Iterator[Path | Damage]:
        if not self.path.is_dir():
            yield self.path
            return
        errors: list[OSError] = []
        for folder, folders, files in os.walk(self.path, onerror=errors.append):
            folders[:] = sorted(name for name in folders if name != ".git")
            names = [httpcache.MARK] if httpcache.MARK in files else sorted(files)
            yield from filter(Path.is_file, (Path(folder, name) for name in names))
        yield from (Damage(it.filename, f"cannot read the folder: {it.strerror}") for it in errors)

    def _read(self, path: Path) -> Iterator[Entry]:
        if path.name == httpcache.MARK:
            yield from filter(None, [httpcache.read_entry(path.parent, self.json)])
            return
        compressed = path.suffix.lower() == ".gz"
        with path.open("rb") as file:
            if not _is_warc(path):
                yield from self._read_page(
                    path, gzip.GzipFile(fileobj=file) if compressed else file
                )
                return
            before = self.bytes_read
            for entry in read_warc(file, str(path), compressed=compressed, json=self.json):
                self.bytes_read = before + file.tell()
                yield entry

    def _read_page(self, path: Path, file: BinaryIO | gzip.GzipFile) -> Iterator[Entry]:
        """A file that was named is a page, whatever it holds."""
        body = file.read(HEAD_BYTES)
        types = None, mimetypes.guess_type(path)[0]
        if path == self.path or any(is_page(it, body, self.json) for it in types):
            body += file.read(MAX_BYTES + 1 - len(body))
            is_small = len(body) <= MAX_BYTES
            yield ArchivedPage(self._url(path), body) if is_small else Damage.too_large(str(path))

    def _url(self, path: Path) -> str:
        if not self.url:
            return path.absolute().as_uri()
        inside = os.fsencode(path.relative_to(self.path).as_posix())
        return self.url if path == self.path else urljoin(f"{self.url.rstrip('/')}/", quote(inside))


def _is_warc(path: Path) -> bool:
    return path.name.lower().endswith((".warc", ".warc.gz"))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
