"""The built-in image features. Importing a module registers its features.

Where the markup does not say, a feature returns a typical value, so that silence is no evidence.
"""

from scrapy_srv.images.features import content, rendered, structure, urls

__all__ = ["content", "rendered", "structure", "urls"]
