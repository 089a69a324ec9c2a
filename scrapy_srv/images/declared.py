"""What a page's metadata says about its pictures."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from scrapy_srv.page import Page
from scrapy_srv.page.image_sources import resolve_image
from scrapy_srv.page.json_ld import top_nodes, types_of
from scrapy_srv.page.picture_urls import host_and_path, identity

MAX_DECLARED = 20
_NOT_SUBJECTS = frozenset({"Organization", "NewsMediaOrganization", "Person", "WebSite"})


class Declared:
    """`shared` is the identity of the picture for link previews; `listed`, those in JSON-LD."""

    def __init__(self, page: Page) -> None:
        meta = page.meta
        url = resolve_image(meta.get("og:image") or meta.get("twitter:image") or "", page)
        self.shared = identity(url) if url else ""
        self.shared_name = host_and_path(url or "")[1].rpartition("/")[2]
        nodes = (
            node for node in top_nodes(page.json_ld) if _NOT_SUBJECTS.isdisjoint(types_of(node))
        )
        subjects = list(islice(nodes, MAX_DECLARED))
        texts = islice((text for node in subjects for text in _image_texts(node)), MAX_DECLARED)
        self.listed = {identity(url) for text in texts if (url := resolve_image(text, page))}
        self.is_product = (
            "product" in meta.get("og:type", "")
            or "price" in meta
            or "pricecurrency" in meta
            or any("Product" in types_of(node) for node in subjects)
        )


def _image_texts(node: dict[str, Any]) -> Iterator[str]:
    images = node.get("thumbnailUrl") if "image" not in node else node["image"]
    for image in images if isinstance(images, list) else [images]:
        text = image.get("url") or node.get("thumbnailUrl") if isinstance(image, dict) else image
        if isinstance(text, str):
            yield text
