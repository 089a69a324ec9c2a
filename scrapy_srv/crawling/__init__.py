"""What the Scrapy components share: the settings, the crawl's models, and the filling of items."""
