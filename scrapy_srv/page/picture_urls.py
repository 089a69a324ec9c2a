"""What an image's URL gives away: which picture it shows, and at what size."""

import re
from functools import lru_cache
from urllib.parse import unquote

_EXTENSIONS = r"(?:jpe?g|png|gif|webp|avif|svg|jfif|bmp|tiff?)"
IMAGE_FILE = re.compile(rf"\.({_EXTENSIONS})(?![a-z0-9])", re.IGNORECASE)

_SMALL = "thumb(?:nail)?s?|tn|th|small|sm|xs|mini|tiny|icon|cart|compact|preview"
_LARGE = "zoom|large|lg|x+l|big|huge|full(?:size)?|orig(?:inal)?|master|grande|hi-?res|max"
_PIXELS = (
    r"\d{1,4}x\d{0,4}[a-z]?|x\d{2,4}|(?:[whs]|s-l|width|height)[-_]?\d{2,4}|\d{2,4}(?:[wh]|px)"
)
_SIZE = rf"(?:{_SMALL}|{_LARGE}|medium|md|normal|scaled|desktop|mobile|tablet|retina|{_PIXELS})"
# Words count only at the end of a name: big-dog.jpg and small-dog.jpg are two pictures.
_SIZE_IN_NAME = re.compile(
    rf"[-_.@~=](?:{_SIZE}(?:[-_.@]{_SIZE}){{0,3}}$|(?:{_PIXELS})(?=[-_.@~=])|_[a-z0-9_,]{{2,60}}_$)"
    rf"|^(?:{_SIZE}$|(?:{_PIXELS}|thumb|tn)[-_]|[a-z]_?(?=\d{{7}}))"
)
_USUAL_WIDTHS = "[1-9]00|1[0-9]00|2[05]00|150|240|250|320|360|480|640|720|768|960|1024|1280|1920"
_SIZE_IN_FOLDERS = re.compile(
    r"/(?:cache|styles|imagecache)/[^/]+|/[^/,:]*+[,:][^/]*|/(?:width|w)=[^/]*"
    rf"|/(?:{_USUAL_WIDTHS})(?=/)|[-_/]{_SIZE}(?=[-_/])|/(?=/)"
)
_NAMING_PARAMETER = re.compile(
    r"(?:^|&)((?:(?:image|img|photo|file|media|uu)?_?id|n|no|num|index|page|text)=[^&]*)"
)
_FILE_ENDING = re.compile(rf"\.{_EXTENSIONS}(?![a-z0-9])")
_SERIAL = re.compile(r"\d{5}|\d[a-z]{1,3}\d{1,4}[a-z]{1,3}\d")
_WRAPPED = re.compile(r"[/=](?:https?:/+[^/]+)(/[^&]+)|[?&](?:url|src|image|file)=([^&]*/[^&]+)")
_RENDERING_PARAMETER = re.compile(
    r"(?:s?[whqf]|(?:im|max|img)?[-_]?(?:width|height)|wid|hei|size|resize|fit|crop|dpr|sm|qlt"
    r"|quality|fmt?|format|auto|scale|v|ts|\$[^&]*)(?:=|$)"
)

_BOTH_SIDES = re.compile(r"(?<![a-z0-9])(\d{2,4})(?:x|%2c)(\d{2,4})(?!\d)")
_WIDTH = re.compile(r"[-_/?&,;=.](?:s?w|s|s-l|wid|(?:im|max)?width)[-_=]?(\d{2,4})(?![a-z0-9])")
_SIZE_WORD = re.compile(rf"[-_/.=](?:({_SMALL})|{_LARGE})(?=$|[/.&?]|[-_](?:default|desktop))")
_FILLER = (
    "blank|transparent|trans|empty|pixel|px|1x1|1px|lazy|loading|loader|spinner|ajax|gr[ae]y|clear"
    "|dummy"
)
_PLACEHOLDER = re.compile(
    rf"(?:(?:{_FILLER})[-_.]){{1,3}}(?:gif|png|svg)"
    r"|[\w-]{0,30}?(?:placeholder|spacer\.|lazy-?load)",
    re.IGNORECASE,
)
THUMBNAIL_WIDTH = 120
ZOOM_WIDTH = 1600


@lru_cache(maxsize=1024)
def identity(url: str) -> str:
    """A key that the sizes, formats and mirrors of one picture share.

    A file name with a serial number names a picture in whatever folder it is. Any other name
    needs its folders, less those that only choose a size.
    """
    address = (unquote(url) if "%" in url else url).lower()
    address = address[address.find("/", 8) :]
    if ("=" in address or ":" in address) and (wrapped := _WRAPPED.search(address)):
        address = wrapped[1] or wrapped[2]
    path, _, query = address.partition("?")
    if ending := _FILE_ENDING.search(path):
        path, query = path[: ending.start()], "&".join(_NAMING_PARAMETER.findall(query))
    elif query:
        query = "&".join(p for p in query.split("&") if not _RENDERING_PARAMETER.match(p))
    folders, _, name = path.rpartition("/")
    name = _SIZE_IN_NAME.sub("", name.partition(";")[0])
    if len(name) > 6 and _SERIAL.search(name):
        return f"{name}?{query}"
    return f"{_SIZE_IN_FOLDERS.sub('', f'{folders}/')}{name}?{query}"


def is_placeholder(url: str) -> bool:
    """Whether the file is named as one that a lazy loader shows until the picture arrives."""
    return _PLACEHOLDER.match(url, url.rfind("/") + 1) is not None


@lru_cache(maxsize=1024)
def size_hint(url: str) -> tuple[int, int]:
    """The width and height that the URL asks for, with 0 for what it does not say."""
    address = url[url.find("/", 8) :].lower()
    if widths := _WIDTH.findall(address):
        return int(widths[-1]), 0
    if sides := _BOTH_SIDES.findall(address):
        return int(sides[-1][0]), int(sides[-1][1])
    if words := _SIZE_WORD.findall(address):
        return (THUMBNAIL_WIDTH if words[-1] else ZOOM_WIDTH), 0
    return 0, 0


def host_and_path(url: str) -> tuple[str, str]:
    """The host in lower case, and the path without its first slash. Never raises."""
    url = url.partition("?")[0]
    if not url.startswith(("http:", "https:", "//")):
        return "", url.lstrip("/")
    host, _, path = url.partition("//")[2].partition("/")
    return host.lower(), path


def file_type(url: str) -> str:
    """The extension in lower case, or "" where the URL has none."""
    found = IMAGE_FILE.search(url, max(0, url.find("/", 8)))
    return found[1].lower().replace("jpeg", "jpg") if found else ""
