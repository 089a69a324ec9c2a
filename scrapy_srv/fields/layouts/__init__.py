"""Rules for the layouts of taught sites, learned from as little as one page."""

from scrapy_srv.fields.layouts.extractor import Layouts

__all__ = ["Layouts"]
