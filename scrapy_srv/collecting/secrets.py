"""The secrets that a request carried, so that a page which echoes them is saved without them."""

import re

from scrapy.http import Response

from scrapy_srv.utils.urls import secrets_in

_SECRET_NAME = re.compile(r"sess|sid\b|token|auth|csrf|xsrf|jwt|key|secret|login|remember", re.I)
_SHORTEST = 12
"""A shorter value, such as `true`, could well be ordinary text of the page."""


def secrets_of(response: Response) -> list[str]:
    """The secrets in the exchange's URLs, session cookies and authorisation headers."""
    pairs = [
        cookie.decode("latin-1").partition(";")[0].partition("=")[::2]
        for cookie in response.headers.getlist("Set-Cookie")
    ]
    urls = [response.url]
    if request := response.request:
        urls += request.meta.get("redirect_urls", [])
        for name, value in request.headers.to_tuple_list():
            if name.lower() == "cookie":
                pairs += [cookie.partition("=")[::2] for cookie in value.split(";")]
            else:
                pairs.append((name, value.rpartition(" ")[2]))
    values = {value.strip('" ') for name, value in pairs if _SECRET_NAME.search(name)}
    return sorted({it for it in values if len(it) >= _SHORTEST}.union(*map(secrets_in, urls)))
