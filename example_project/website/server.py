"""The site's routes, and the loopback server that answers them."""

import io
import random
import re
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self

from jinja2 import Environment, FileSystemLoader
from PIL import Image, ImageDraw

from .content import Article, Product, make_articles, make_products

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True
)
PER_LISTING = 12


@cache
def draw(path: str) -> bytes:
    """An abstract picture, of the size that its file name states."""
    size = re.search(r"(\d{2,4})x(\d{2,4})", path)
    width, height = map(int, size.groups()) if size else (48, 48)
    dice = random.Random(re.sub(r"-\d+x\d+", "", path))
    picture = Image.new("RGB", (width, height), tuple(dice.randrange(190, 240) for _ in "rgb"))
    for _ in range(4):
        center = dice.random() * width, dice.random() * height
        colour = tuple(dice.randrange(70, 190) for _ in "rgb")
        ImageDraw.Draw(picture).circle(center, dice.uniform(0.1, 0.4) * height, colour)
    picture.save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


class Website:
    """Serves while used as a context manager. `redesigned` and `blocked` may change meanwhile."""

    def __init__(self, port: int = 0, *, redesigned: bool = False) -> None:
        self.redesigned = redesigned
        self.blocked = False
        self.products = make_products()
        self.articles = make_articles()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self._server.site = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def example(self, entry: Product | Article) -> dict:
        """A product's or an article's page with its right labels, in the examples format."""
        images = [self.url + path for path in entry.photos]
        page = {"url": self.url + entry.path, "html": self.html(entry.path)}
        return page | {"fields": entry.fields, "images": images, "lead_image": images[0]}

    def html(self, path: str) -> str:
        template, values = self._route(path)
        design = "redesign" if self.redesigned else "classic"
        page = TEMPLATES.select_template([f"{design}/{template}.html", f"{template}.html"])
        return page.render(site=self, layout=f"{design}/layout.html", **values)

    def answer(self, path: str) -> tuple[str, bytes]:
        """The content type and the body. Like many shops, this one never answers 404."""
        if path.startswith(("/media/", "/static/")):
            return "image/jpeg", draw(path)
        if path == "/robots.txt":
            return "text/plain", b"User-agent: *\nDisallow: /basket\n"
        if path == "/sitemap.xml":
            return "application/xml", TEMPLATES.get_template(path[1:]).render(site=self).encode()
        return "text/html; charset=utf-8", self.html(path).encode()

    def _route(self, path: str) -> tuple[str, dict]:
        for number, product in enumerate(self.products):
            if path == product.path:
                others = (self.products * 2)[number + 5 : number + 8]
                template = "blocked" if self.blocked else "product"
                return template, {"product": product, "others": others}
            if path == product.path.replace("/shop/", "/app/"):
                return "app", {"product": product}
        for article in self.articles:
            if path == article.path:
                return "article", {"article": article}
        if listing := re.fullmatch(r"/(?:shop/(?:\?page=(\d))?)?", path):
            number = int(listing[1] or 1)
            shown = self.products[(number - 1) * PER_LISTING : number * PER_LISTING]
            last = number * PER_LISTING >= len(self.products)
            return "listing", {"products": shown, "number": number, "last": last}
        return {"/journal/": "journal", "/login": "login"}.get(path, "missing"), {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        content_type, body = self.server.site.answer(self.path)
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: object) -> None:
        pass
