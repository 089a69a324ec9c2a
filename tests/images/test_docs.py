import asyncio

import pytest
from scrapy.http import HtmlResponse

from scrapy_srv.images.browser import RECORD_BOXES
from scrapy_srv.images.registry import FEATURES
from tests.docs.pages import blocks

STORY = b"""<title>Terns return</title><article><h1>Terns return</h1>
<figure><img src=/terns.jpg width=900 alt="Terns return"><figcaption>On the spit</figcaption>"""


def test_the_pages_python_runs():
    pytest.importorskip("scrapy_playwright")
    names = {"response": HtmlResponse("https://paper.example/terns", body=STORY)}
    exec("\n".join(blocks("images", "python")), names)

    async def requests():
        return [request async for request in names["StorySpider"]().start()]

    [request] = asyncio.run(requests())
    assert request.meta["playwright_page_methods"][0].args == (RECORD_BOXES,)
    assert names["result"].images == ["https://paper.example/terns.jpg"]
    assert "is_licensed" in FEATURES
