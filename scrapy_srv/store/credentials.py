"""Take credentials out of pages and labels before they are stored. Headers never are stored."""

import re
from collections.abc import Iterable
from typing import Any

from scrapy_srv.utils.urls import clean_links

_ASSIGNED = re.compile(r"""([:=]\s{0,3}["'])[\w.+/=~-]{16,}(?=["'])""")
_SECRET_VARIABLE = re.compile(r"""(?:token|_key|apikey|secret|session_?id)["']?\s{0,3}\Z""", re.I)
_LONGEST_NAME = 16
_FORM_TAG = re.compile(r"<(?:input|meta)\s[^<>]*>", re.IGNORECASE)
_SECRET_TAG = re.compile(
    r"""\s(?:type|name)\s*=\s*["']?[\w.:$-]{0,60}(?:passw|token|csrf|xsrf|nonce|session_?id|secret)""",
    re.IGNORECASE,
)
_TAG_VALUE = re.compile(r"""(\s(?:value|content)\s*=\s*)(?:"[^"]*"|'[^']*'|[^\s>]+)""", re.I)


def clean_html(html: str, secrets: Iterable[str] = ()) -> str:
    """Blank the tokens that pages are known to carry, and any echo of `secrets`.

    The source is edited as text, so its elements, and with them the labels' positions, stay put.
    """
    for secret in sorted(secrets, key=len, reverse=True):
        html = html.replace(secret, "")
    return _ASSIGNED.sub(_clean_assignment, _FORM_TAG.sub(_clean_tag, clean_links(html)))


def clean_label(label: Any) -> Any:
    """Clean the links in a label as those in its page are cleaned, so that they still match."""
    if isinstance(label, dict):
        return {name: clean_label(value) for name, value in label.items()}
    if isinstance(label, list):
        return [clean_label(value) for value in label]
    return clean_links(label) if isinstance(label, str) else label


def _clean_tag(match: re.Match[str]) -> str:
    tag = match[0]
    return _TAG_VALUE.sub(r'\1""', tag) if _SECRET_TAG.search(tag) else tag


def _clean_assignment(match: re.Match[str]) -> str:
    start = match.start()
    named = _SECRET_VARIABLE.search(match.string, max(start - _LONGEST_NAME, 0), start)
    return match[1] if named else match[0]
