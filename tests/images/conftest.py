import pytest

from scrapy_srv.images.registry import FEATURES


@pytest.fixture(autouse=True)
def _forget_custom_features():
    known = set(FEATURES)
    yield
    for name in set(FEATURES) - known:
        del FEATURES[name]
