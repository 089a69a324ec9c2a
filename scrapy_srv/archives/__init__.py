"""Pages that are already on disk: WARC files, folders and Scrapy's HTTP cache."""

from scrapy_srv.archives.archive import Archive, is_archive
from scrapy_srv.archives.pages import ArchivedPage, Damage

__all__ = ["Archive", "ArchivedPage", "Damage", "is_archive"]
