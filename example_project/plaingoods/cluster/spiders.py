from scrapy_redis.spiders import RedisSpider

from plaingoods.spiders import shop


class ShopWorker(RedisSpider, shop.ShopSpider):
    """Waits for start URLs in the Redis list `shop:start_urls`."""

    name = "shop"

    async def start(self):
        for request in self.next_requests():
            yield request
