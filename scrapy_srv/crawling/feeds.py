"""A crawl's CSV feed, whose items may be of several kinds."""

from typing import Any, Self

from scrapy.crawler import Crawler

from scrapy_srv.crawling.extractor import Extractor
from scrapy_srv.exporters import SafeCsvItemExporter


class CrawlCsvItemExporter(SafeCsvItemExporter):
    """The first item sets the columns, so a first article would cost every product its price."""

    _extractor: Extractor | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        exporter = cls(*args, **kwargs)
        exporter._extractor = crawler.get_extension(Extractor)
        return exporter

    def export_item(self, item: Any) -> None:
        if self._extractor and not self.fields_to_export and isinstance(item, dict):
            self.fields_to_export = list(dict.fromkeys([*item, *self._extractor.varying_fields()]))
        super().export_item(item)
