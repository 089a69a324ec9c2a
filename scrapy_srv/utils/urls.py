"""URLs, and the one place where secrets are taken out of all that is stored or printed."""

import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from hashlib import sha256
from urllib.parse import unquote

from w3lib.url import canonicalize_url


class _Kind(Enum):
    CREDENTIAL = auto()
    SIGNATURE = auto()
    """Grants access to one URL, so a page's pictures cannot be shown without it."""
    SESSION = auto()
    """A short value, as in `sid=12`, names a shop or a section."""
    KEY = auto()
    """May be what tells one page from the next, so a long value gives way to its digest."""


# Each is matched against a name's letters and digits, in lower case. The first that fits counts.
_NAMES = {
    _Kind.SIGNATURE: r"token|sig|hmac|\w*signature|x(?:amz|goog)\w+",
    _Kind.CREDENTIAL: (
        r"\w*(?:token|secret|passw(?:or)?d|passphrase|pwd|jwt|credentials?|sess(?:ion)?id)"
        r"|\w*(?:api|access|app|auth|client|consumer|licen[cs]e|private|secret|sess(?:ion)?"
        r"|subscription)key(?:id)?"
        r"|aspsessionid\w*|oscsid|zenid|auth|authorization|bearer|session|[cx]srf"
    ),
    _Kind.SESSION: r"sid|sess|pass|pw|ticket|nonce|otp",
    _Kind.KEY: r"\w*key|appid",
}

# Each pattern starts with punctuation, which a search can skip to. That is several times quicker.
_USER_INFO = re.compile(r"://(?:[^\s/?#]{1,512}|[^\s/?#@:\[]{0,512}:(?!\d*[/?#])[^\s@]{1,512})@")
_USER_INFO_IN_TEXT = re.compile(r"://[^\s,/?#<>\"'\\]{1,512}@")
_PARAMETERS = [
    # The last lead is a script's spelling of "&". The second pattern is for a URL inside a URL.
    (re.compile(r"(?:[?&;#]|\\u0026)([\w.%\[\]-]{1,64}+)="), re.compile(r"[^\s&;?#<>\"'\\{\[]+")),
    (re.compile(r"%(?:3[Ff]|26)([\w.-]{1,64}+)%3[Dd]"), re.compile(r"(?:(?!%26)[\w%.~+-])+")),
]
_PLAIN_VALUE = re.compile(
    r".{,11}|\d{,14}|(?:[a-z]{1,14}|\d{1,4})(?:[-_+](?:[a-z]{1,14}|\d{1,4}))+"
)
_PICTURE_QUERY = re.compile(r"\.(?:avif|gif|jpe?g|png|svg|webp)\?[^\s\"'<>]*\Z", re.IGNORECASE)
_LONGEST_QUERY = 2000
_NO_PART_OF_KEY = re.compile(
    r"(?:[&;]|(?<=\?))(?:[\w.-]+=(?![^&?#])"  # A parameter without a value, as a secret now is.
    r"|(?:utm_\w+|(?:g|d|fb|ms)cl[ik]+d|srsltid|mc_[ce]id|_ga|_gl)=[^&#]*)",
    re.IGNORECASE,
)


def is_web_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def clean_url(url: str) -> str:
    """A URL, or a message that quotes URLs, without user names, passwords, tokens and keys."""
    for user_info in _USER_INFO.findall(url):
        url = url.replace(user_info[3:], "")  # A message may repeat it without the scheme.
    return _clean_parameters(url, spare_pictures=False)


def page_key(url: str) -> str:
    """Equal for spellings of one URL, whatever session or campaign it was reached in."""
    try:
        return canonicalize_url(_NO_PART_OF_KEY.sub("", clean_url(url)).replace("?&", "?"))
    except ValueError:
        return url


def clean_links(text: str) -> str:
    """A page's source, or a value from it, with each URL cleaned. Pictures keep their signature."""
    return _clean_parameters(_USER_INFO_IN_TEXT.sub("://", text), spare_pictures=True)


def secrets_in(url: str) -> set[str]:
    """What `clean_url` takes out, as written and decoded, if it cannot be ordinary text."""
    found = {value[0] for patterns in _PARAMETERS for _, value in _secrets(url, *patterns)}
    found |= {match[0][3:-1].split(":", 1)[-1] for match in _USER_INFO.finditer(url)}
    return {it for value in found for it in (value, unquote(value)) if not _is_plain(it)}


def _clean_parameters(text: str, *, spare_pictures: bool) -> str:
    for patterns in _PARAMETERS:
        pieces, done = [], 0
        for kind, value in _secrets(text, *patterns):
            start = value.start()
            signs = kind is _Kind.SIGNATURE and spare_pictures
            if not (signs and _PICTURE_QUERY.search(text, max(start - _LONGEST_QUERY, 0), start)):
                pieces += [text[done:start], _digest(value[0]) if kind is _Kind.KEY else ""]
                done = value.end()
        text = "".join([*pieces, text[done:]])
    return text


def _secrets(
    text: str, names: re.Pattern[str], values: re.Pattern[str]
) -> Iterator[tuple[_Kind, re.Match[str]]]:
    at = 0
    while name := names.search(text, at):
        at = name.end()
        if (kind := _kind_of(name[1])) and (value := values.match(text, at)):
            at = value.end()
            if kind in (_Kind.CREDENTIAL, _Kind.SIGNATURE) or not _is_plain(value[0]):
                yield kind, value


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> _Kind | None:
    letters = re.sub(r"[\W_]", "", unquote(name)).lower()
    return next((kind for kind, names in _NAMES.items() if re.fullmatch(names, letters)), None)


def _is_plain(value: str) -> bool:
    """Whether a value is short, a number or a few words."""
    return bool(_PLAIN_VALUE.fullmatch(value))


def _digest(value: str) -> str:
    """Short enough to be plain, so that cleaning again changes nothing."""
    return "~" + urlsafe_b64encode(sha256(value.encode(errors="replace")).digest()[:6]).decode()
