"""The add-on that switches on every component."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object

from scrapy_srv.crawling.config import Config, register_features
from scrapy_srv.crawling.startup import shorten_errors

_EXPORTERS = {
    "csv": "scrapy_srv.crawling.feeds.CrawlCsvItemExporter",
    "xml": "scrapy_srv.exporters.SafeXmlItemExporter",
}


class Addon:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        shorten_errors()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.add_to_list("SPIDER_MODULES", "scrapy_srv.spiders")

    def update_settings(self, settings: BaseSettings) -> None:
        config = Config.from_settings(settings)
        register_features(settings)
        if not (config.enabled and getattr(self.crawler.spider, "srv_enabled", True)):
            raise NotConfigured

        def add(setting: str, path: str, priority: int) -> None:
            component = load_object(f"scrapy_srv.{path}")
            settings.setdefault_in_component_priority_dict(setting, component, priority)

        add("EXTENSIONS", "crawling.extractor.Extractor", 0)
        # First, so that it notes a crawl that stops for want of its model.
        add("EXTENSIONS", "extensions.HealthMonitor", -1)
        # Close to the spider, so that the project's own middlewares see filled items.
        add("SPIDER_MIDDLEWARES", "middlewares.ExtractionMiddleware", 950)
        # Closer still, so that they see the spider's own values.
        if config.learn:
            add("SPIDER_MIDDLEWARES", "learning.LearningMiddleware", 960)
        if config.shadow:
            add("SPIDER_MIDDLEWARES", "learning.ShadowMiddleware", 970)
        add("ITEM_PIPELINES", "pipelines.ExtractionPipeline", 0)
        add("ITEM_PIPELINES", "pipelines.RequiredFieldsPipeline", 50)
        if settings.get("IMAGES_STORE") and not _has_images_pipeline(settings):
            add("ITEM_PIPELINES", "pipelines.RelevantImagesPipeline", 100)
        if _has_images_pipeline(settings):
            # Before the offsite and robots.txt middlewares, which must not see a refused request.
            add("DOWNLOADER_MIDDLEWARES", "crawling.guard.AddressGuard", 40)
        exporters = _EXPORTERS | settings.getdict("FEED_EXPORTERS")
        settings.set("FEED_EXPORTERS", exporters, settings.getpriority("FEED_EXPORTERS") or 0)


def _has_images_pipeline(settings: BaseSettings) -> bool:
    from scrapy.pipelines.images import ImagesPipeline

    pipelines = map(load_object, build_component_list(settings.getwithbase("ITEM_PIPELINES")))
    return any(isinstance(cls, type) and issubclass(cls, ImagesPipeline) for cls in pipelines)
