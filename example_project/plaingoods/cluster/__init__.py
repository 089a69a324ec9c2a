"""The same crawl, shared between workers by scrapy-redis. Select it with SCRAPY_PROJECT=cluster."""
