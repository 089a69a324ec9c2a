"""A small shop with a journal, served on loopback, for the example project to crawl."""

from .server import Website

__all__ = ["Website"]
