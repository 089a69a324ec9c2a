import pytest

from tests.crawling import PageSpider, crawl


@pytest.fixture
def shop(serve, tmp_path):
    """Serves `page(number)` for each number, and crawls those with `make` as the callback."""

    class Shop:
        server = serve({})

        def crawl(self, page, make, settings=None, numbers=range(16), spider=PageSpider):
            self.server.routes.update({f"/{number}": page(number) for number in numbers})
            cls = type("Shop", (spider,), {"make": staticmethod(make)})
            settings = {"SRV_LEARN": True, "SRV_STORE": tmp_path / "srv-store"} | (settings or {})
            urls = [f"{self.server.url}/{number}" for number in numbers]
            return crawl(cls, settings, start_urls=urls)

    return Shop()
