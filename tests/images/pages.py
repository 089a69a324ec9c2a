"""Small pages, and many sites made of them, with known relevant pictures."""

import random

import scrapy_srv
from scrapy_srv.images import LabelledPage
from scrapy_srv.page import Page

SITE = "https://paper.example"
PROSE = (
    "<p>Volunteers counted the terns on the shingle spit again this spring, and found more nests "
    "than in any year since the reserve was fenced.</p>"
) * 3
PHOTO = '<img src="/media/terns.jpg" width="1200" height="800" alt="Terns above the spit">'


def shell(main, head="", title="Terns return to the spit"):
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body><header>"
        '<a href="/"><img src="/static/masthead-logo.png" alt="The Paper"></a></header>'
        f"<main>{main}</main><footer><a href='/about'>About</a></footer></body></html>"
    )


def story(top="", middle="", head="", title="Terns return to the spit"):
    teasers = "".join(
        f'<li><a href="/story/{n}"><img src="/teasers/{n}.jpg" width="160" height="90">'
        f"Another story</a></li>"
        for n in range(3)
    )
    article = f"<article><h1>{title}</h1>{top}{PROSE}{middle}{PROSE}</article>"
    return shell(f"{article}<aside><ul>{teasers}</ul></aside>", head, title)


def figure(name, caption="A nest in the shingle."):
    return f'<figure><img src="/media/{name}.jpg"><figcaption>{caption}</figcaption></figure>'


def page_of(html, url=f"{SITE}/news/terns"):
    return Page.of(html, url)


def builtin():
    return scrapy_srv.load("builtin:images").image_filter


def kept(image_filter, page):
    """The paths of the kept pictures."""
    return ["/" + p.url.split("/", 3)[3] for p in image_filter.judge(page) if p.kept]


def many_sites(count, seed=0):
    """A page for each site, with a photo, some figures, and a portrait that is not relevant."""
    chance = random.Random(seed)
    pages = []
    for site in range(count):
        names = [f"nest{n}" for n in range(chance.randrange(3))]
        portrait = '<div class="byline"><img src="/staff/desk.jpg" width="90" height="90"></div>'
        html = story(portrait * chance.randrange(2) + PHOTO, PROSE.join(map(figure, names)))
        images = ["/media/terns.jpg", *(f"/media/{name}.jpg" for name in names)]
        page = page_of(html, f"https://site{seed}-{site}.example/story")
        pages.append(LabelledPage(page, images, images[0]))
    return pages
