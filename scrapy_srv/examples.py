"""Reading and writing files of examples."""

from scrapy_srv.schema.files import read_examples, write_examples

__all__ = ["read_examples", "write_examples"]
