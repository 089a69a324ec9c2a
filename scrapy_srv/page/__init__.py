"""Read-only views of one page. Each is computed when it is first asked for."""

from scrapy_srv.page.document import Page
from scrapy_srv.page.flow import Flow, collapse, text_of
from scrapy_srv.page.json_ld import JsonValue
from scrapy_srv.page.visibility import Element

__all__ = ["Element", "Flow", "JsonValue", "Page", "collapse", "text_of"]
