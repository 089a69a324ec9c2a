"""The fitted ranker, for fields that no single layout explains."""

from scrapy_srv.fields.ranking.ranker import Ranker

__all__ = ["Ranker"]
