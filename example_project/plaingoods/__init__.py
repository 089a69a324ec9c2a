"""A Scrapy project that crawls the example site without a selector for any field."""
