"""Showing the error that stops a crawl at its start as one line, without a traceback.

The error has to be raised: a spider that is merely closed has its feeds opened, and overwritten.
Scrapy then leaves it to asyncio, which logs it as a task's forgotten exception.
"""

import logging

from scrapy_srv.errors import SrvError


def shorten_errors() -> None:
    logging.getLogger("asyncio").addFilter(_shorten)


def _shorten(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(error := record.exc_info[1], SrvError):
        record.name, record.msg, record.args, record.exc_info = "scrapy_srv", str(error), (), None
    return True
