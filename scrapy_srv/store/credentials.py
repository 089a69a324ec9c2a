"""Take credentials out of URLs and pages before they are stored. Headers never are stored."""

import re
from collections.abc import Iterable
from typing import Any

_PARAMETERS = (
    r"j?session_?id|phpsessid|aspsessionid\w{0,16}|oscsid|cftoken|password|passwd|jwt"
    r"|(?:access|auth|id|refresh|session|csrf|xsrf)[-_]?token|api[-_]?key|client[-_]?secret"
)
# Each pattern starts with punctuation, which a search can skip to. That is several times quicker.
_USER_INFO = re.compile(r"://[^\s,/?#@<>\"'\\]{1,512}@")
_PARAMETER = re.compile(rf"([?&;](?i:{_PARAMETERS})=)[^\s&;?#<>\"'\\]+")
# In a page these names often sign a picture's address, but in the page's own URL they grant access.
_OWN_PARAMETER = re.compile(
    r"([?&;](?:token|auth|secret|session|signature|x-amz-[\w-]{1,20})=)[^&;#]+", re.IGNORECASE
)
_ASSIGNED = re.compile(r"""([:=]\s{0,3}["'])[\w.+/=~-]{16,}(?=["'])""")
_SECRET_VARIABLE = re.compile(r"""(?:token|_key|apikey|secret|session_?id)["']?\s{0,3}\Z""", re.I)
_LONGEST_NAME = 16
_FORM_TAG = re.compile(r"<(?:input|meta)\s[^<>]*>", re.IGNORECASE)
_SECRET_TAG = re.compile(
    r"""\s(?:type|name)\s*=\s*["']?[\w.:$-]{0,60}(?:passw|token|csrf|xsrf|nonce|session_?id|secret)""",
    re.IGNORECASE,
)
_TAG_VALUE = re.compile(r"""(\s(?:value|content)\s*=\s*)(?:"[^"]*"|'[^']*'|[^\s>]+)""", re.I)


def clean_url(url: str) -> str:
    return _OWN_PARAMETER.sub(r"\1", _clean_links(url))


def clean_html(html: str, secrets: Iterable[str] = ()) -> str:
    """Blank the tokens that pages are known to carry, and any echo of `secrets`.

    The source is edited as text, so its elements, and with them the labels' positions, stay put.
    """
    for secret in secrets:
        html = html.replace(secret, "")
    return _ASSIGNED.sub(_clean_assignment, _FORM_TAG.sub(_clean_tag, _clean_links(html)))


def clean_label(label: Any) -> Any:
    """Clean the links in a label as those in its page are cleaned, so that they still match."""
    if isinstance(label, dict):
        return {name: clean_label(value) for name, value in label.items()}
    if isinstance(label, list):
        return [clean_label(value) for value in label]
    return _clean_links(label) if isinstance(label, str) else label


def _clean_links(text: str) -> str:
    return _PARAMETER.sub(r"\1", _USER_INFO.sub("://", text))


def _clean_tag(match: re.Match[str]) -> str:
    tag = match[0]
    return _TAG_VALUE.sub(r'\1""', tag) if _SECRET_TAG.search(tag) else tag


def _clean_assignment(match: re.Match[str]) -> str:
    start = match.start()
    named = _SECRET_VARIABLE.search(match.string, max(start - _LONGEST_NAME, 0), start)
    return match[1] if named else match[0]
