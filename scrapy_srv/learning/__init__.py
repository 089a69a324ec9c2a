"""The spider middlewares that set a model beside the spider's own selectors."""

from scrapy_srv.learning.middleware import LearningMiddleware
from scrapy_srv.learning.shadow import ShadowMiddleware

__all__ = ["LearningMiddleware", "ShadowMiddleware"]
