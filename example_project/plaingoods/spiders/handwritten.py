from scrapy import Request, Spider


class HandwrittenSpider(Spider):
    """An ordinary spider with selectors of its own. Only its settings know of scrapy-srv."""

    name = "handwritten"
    allowed_domains = ("127.0.0.1",)
    site = "http://127.0.0.1:8484"
    custom_settings = {  # noqa: RUF012
        "ADDONS": {"scrapy_srv.Addon": 500},
        "SRV_LEARN": True,
        "SRV_STORE": "output/store",
        # The rest of this project uses trained models, which this spider does without.
        "SRV_MODEL": None,
        "SRV_IMAGES": False,
        "IMAGES_STORE": None,
    }

    async def start(self):
        yield Request(f"{self.site}/shop/")

    def parse(self, response):
        yield from response.follow_all(css=".card a", callback=self.parse_product)
        yield from response.follow_all(css="a[rel=next]")

    def parse_product(self, response):
        price = response.css(".pricing .price::text").re_first(r"[\d.]+")
        yield {
            "url": response.url,
            "name": response.css("h1.product-name::text").get(),
            "price": float(price) if price else None,
            "sku": response.xpath("//tr[th='Item number']/td/text()").get(),
            "maker": response.xpath("//tr[th='Maker']/td/text()").get(),
            "tags": response.css(".tags li::text").getall(),
        }
