from scrapy_srv.spiders import collect


class CollectSpider(collect.CollectSpider):
    """Gathers pages to label. scrapyd schedules only the spiders that the project defines."""

    name = "collect"
    start_urls = ("http://127.0.0.1:8484/",)
    deny = "/login"
