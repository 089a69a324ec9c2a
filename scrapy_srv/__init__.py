"""Teach Scrapy to extract fields and relevant images from a few example pages."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapy_srv.addon import Addon
    from scrapy_srv.crawling.callbacks import skip
    from scrapy_srv.errors import SrvError
    from scrapy_srv.fields.srv import feature
    from scrapy_srv.images import image_feature
    from scrapy_srv.loading import load
    from scrapy_srv.model.model import Model
    from scrapy_srv.model.result import Result
    from scrapy_srv.training import train

__all__ = [
    "Addon",
    "Model",
    "Result",
    "SrvError",
    "feature",
    "image_feature",
    "load",
    "skip",
    "train",
]

# Every `scrapy` command imports this package, so each name is imported when it is first used.
_MODULES = {
    "Addon": "addon",
    "Model": "model.model",
    "Result": "model.result",
    "SrvError": "errors",
    "feature": "fields.srv",
    "image_feature": "images",
    "load": "loading",
    "skip": "crawling.callbacks",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
