BOT_NAME = "plaingoods"
SPIDER_MODULES = ["plaingoods.spiders"]

ADDONS = {"scrapy_srv.Addon": 500}
SRV_MODEL = "pkg:plaingoods/models/shop"
SRV_MODELS = {r"/journal/": "builtin:article"}
SRV_IMAGES = True
IMAGES_STORE = "output/images"

ROBOTSTXT_OBEY = True
FEED_EXPORT_ENCODING = "utf-8"
LOG_LEVEL = "INFO"
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# The example site is our own, so there is no need to go slowly.
DOWNLOAD_DELAY = 0
CONCURRENT_REQUESTS_PER_DOMAIN = 8
