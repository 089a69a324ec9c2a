"""What the picture's URL says about it."""

import re

from scrapy_srv.images.candidate import Candidate
from scrapy_srv.images.marks import ADVERT_SIZES, Mark, is_advert_url
from scrapy_srv.images.registry import feature
from scrapy_srv.page.picture_urls import file_type

_PHOTO_LIKENESS = {"jpg": 3, "webp": 3, "avif": 3, "png": 1, "gif": 0, "svg": -1}
_UPLOADED = re.compile(r"/20[0-9]{2}[/-]?[01][0-9]|upload")
_DIGITS = b"0123456789"


@feature("url")
def file_type_suits_photos(c: Candidate) -> float:
    return _PHOTO_LIKENESS.get(file_type(c.url), 2)


@feature("url")
def on_the_pages_host(c: Candidate) -> bool:
    return c.host == c.context.host


@feature("url")
def file_name_length(c: Candidate) -> float:
    return len(c.file_name)


@feature("url")
def digits_in_url(c: Candidate) -> float:
    path = c.path.encode(errors="ignore")
    return len(path) - len(path.translate(None, _DIGITS))


@feature("url")
def url_of_an_upload(c: Candidate) -> bool:
    return _UPLOADED.search(c.path) is not None


@feature("url")
def headline_words_in_url(c: Candidate) -> float:
    return len(c.outline.title_words.intersection(c.url_words))


@feature("url")
def url_of_an_icon(c: Candidate) -> bool:
    return bool(c.url_marks & (Mark.ICON | Mark.SOCIAL))


@feature("url")
def url_of_a_portrait(c: Candidate) -> bool:
    return bool(c.url_marks & Mark.PERSON)


@feature("adverts")
def url_of_an_advert(c: Candidate) -> bool:
    return is_advert_url(c.host, c.url_words)


@feature("adverts")
def size_of_an_advert(c: Candidate) -> bool:
    return (c.width, c.height) in ADVERT_SIZES
