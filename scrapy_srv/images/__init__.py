"""Relevanseek (Zhang 2013): tell a page's own pictures from the rest, by its markup alone."""

from scrapy_srv.images import features as _features  # noqa: F401
from scrapy_srv.images.candidate import Candidate
from scrapy_srv.images.filter import ImageFilter, ScoredPicture
from scrapy_srv.images.labels import LabelledPage
from scrapy_srv.images.registry import image_feature
from scrapy_srv.images.training import train_filter

__all__ = [
    "Candidate",
    "ImageFilter",
    "LabelledPage",
    "ScoredPicture",
    "image_feature",
    "train_filter",
]
