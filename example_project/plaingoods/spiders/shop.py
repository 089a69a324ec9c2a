from scrapy import Request, Spider


class ShopSpider(Spider):
    """Finds the pages. The models find what is on them."""

    name = "shop"
    allowed_domains = ("127.0.0.1",)
    site = "http://127.0.0.1:8484"

    async def start(self):
        yield Request(f"{self.site}/shop/")
        yield Request(f"{self.site}/journal/")

    def parse(self, response):
        yield from response.follow_all(css=".card a, .posts a", callback=self.parse_item)
        yield from response.follow_all(css="a[rel=next]")

    def parse_item(self, response):
        yield {"url": response.url}
