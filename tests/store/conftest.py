import pytest

from scrapy_srv.store import Store


@pytest.fixture
def store(tmp_path):
    """In the folder that commands use by default."""
    with Store(tmp_path / "srv-store", create=True) as store:
        yield store
