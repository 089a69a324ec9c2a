"""The secrets that a request carried, so that a page which echoes them is saved without them."""

import re
from urllib.parse import urlsplit

from scrapy.http import Response

_SECRET_NAME = re.compile(r"sess|sid\b|token|auth|csrf|xsrf|jwt|key|secret|login|remember", re.I)
_SHORTEST = 12
"""A shorter value, such as `true`, could well be ordinary text of the page."""


def secrets_of(response: Response) -> list[str]:
    """The values of the exchange's session cookies and authorisation headers, longest first."""
    pairs = [
        cookie.decode("latin-1").partition(";")[0].partition("=")[::2]
        for cookie in response.headers.getlist("Set-Cookie")
    ]
    if request := response.request:
        pairs.append(("auth", urlsplit(request.url).password or ""))
        for name, value in request.headers.to_tuple_list():
            if name.lower() == "cookie":
                pairs += [cookie.partition("=")[::2] for cookie in value.split(";")]
            else:
                pairs.append((name, value.rpartition(" ")[2]))
    values = {value.strip('" ') for name, value in pairs if _SECRET_NAME.search(name)}
    return sorted((value for value in values if len(value) >= _SHORTEST), key=len, reverse=True)
