import os

from plaingoods.settings import *  # noqa: F403

SPIDER_MODULES = ["plaingoods.cluster.spiders"]

REDIS_URL = SRV_REDIS_URL = os.environ.get("REDIS_URL", "redis://127.0.0.1:6379")
SCHEDULER = "scrapy_redis.scheduler.Scheduler"
DUPEFILTER_CLASS = "scrapy_redis.dupefilter.RFPDupeFilter"
SCHEDULER_PERSIST = True  # Or the first worker to end would empty the others' queue.
MAX_IDLE_TIME_BEFORE_CLOSE = 10
