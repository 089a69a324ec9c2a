"""What web authors call the parts of a page, in tags, class names and URLs.

The learned vocabularies only know the words of their training pages. These lists carry what is
common knowledge; how much each one counts is still learned.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from scrapy_srv.page.names import MAX_NAME_LENGTH, name_words


class Mark:
    """Plain bits, since `enum.IntFlag` makes every test many times slower."""

    RELATED = 1 << 0
    TEASER = 1 << 1
    CHROME = 1 << 2
    PERSON = 1 << 3
    COMMENT = 1 << 4
    ADVERT = 1 << 5
    SOCIAL = 1 << 6
    ICON = 1 << 7
    BODY = 1 << 8
    HERO = 1 << 9
    GALLERY = 1 << 10
    FIGURE = 1 << 11
    VIDEO = 1 << 12
    OPTION = 1 << 13
    OVERLAY = 1 << 14
    ARTICLE = 1 << 15


_WORDS = {
    Mark.RELATED: r"relat.*|recomm.*|recos?|similar.*|popular.*|trending|more|also|.*upsell.*"
    r"|.*crosssell.*|cross|suggest.*|recent.*|latest|next|prev|previous|most.*|readmore|outbrain"
    r"|taboola|yarpp|crp|recirc.*|accessor.*|viewed|ranking|other.*|onward|further",
    Mark.TEASER: r"teasers?|cards?|promo.*|tiles?|excerpt|listing|feed|loop|stories|posts|articles"
    r"|products",
    Mark.CHROME: r"aside|.*sidebar.*|side|.*footer.*|nav|navbar|navi|navigation|.*menu.*|masthead"
    r"|rail|breadcrumbs?|toolbar|topbar|widgets?|secondary",
    Mark.PERSON: r".*author.*|autor.*|.*avatar.*|byline|profile|bio|contributor|writer|user|reporter"
    r"|columnist|headshot|journalist|seller|contact",
    Mark.COMMENT: r"comments?|commentlist|reviews?|reply|disqus|testimonials?|ratings?",
    Mark.ADVERT: r"ads?|advert.*|adv|sponsor.*|banners?|werbung|anzeige|dfp|partners?|affiliate"
    r"|newsletter|subscri.*|signup|paywall|cta|donat.*|offers?|app",
    Mark.SOCIAL: r"social.*|shar(?:e|ing).*|follow|facebook|twitter|whatsapp|pinterest|linkedin"
    r"|telegram|rss|print|google|instagram",
    Mark.ICON: r".*logo.*|.*icons?|ico|badges?|emoji|smil(?:ey|ie)s?|flags?|sprite|button|btn|arrow"
    r"|brand.*|payments?|stars?|spinner|loader|loading|placeholder|spacer|blank|pixel|close|qr",
    Mark.BODY: r"entry|.*body|prose|story|text|richtext|rte|wysiwyg|description|paragraph",
    Mark.HERO: r"hero|lead|lede|featured?|main|primary|cover|top|opener|aufmacher|opening|big",
    Mark.GALLERY: r".*galler.*|galerie|.*zoom.*|lightbox|fancybox|slideshow|fotorama|pdp|thumbs"
    r"|thumbnails|photos|images",
    Mark.FIGURE: r"figure|caption|align(?:none|center|left|right)|inline|attachment|photo|foto",
    Mark.VIDEO: r".*video.*|.*player.*|poster|youtube|audio|podcast|play",
    Mark.OPTION: r"swatch.*|colou?rs?|variants?|variations?|options?|sku",
    Mark.OVERLAY: r"modal|popup|dialog|overlay|cookies?|consent|dropdown|tooltip|template|hidden",
    Mark.ARTICLE: r"article",
}
_PATTERNS = [(mark, re.compile(words)) for mark, words in _WORDS.items()]

_ADVERT_HOST = re.compile(
    r"doubleclick|googlesyndication|google-analytics|adsystem|adservice|adserver|adnxs|adform"
    r"|criteo|outbrain|taboola|scorecardresearch|quantserve|vgwort|xiti|awin1|^bat\.bing|^mc\.yandex"
    r"|^(?:ads?|pixel|track(?:er|ing)?|counter|stats?|analytics)\d*\."
)
_ADVERT_WORDS = frozenset(
    ["ads", "advert", "adverts", "adserver", "banner", "banners", "beacon", "pixel", "track", "tracker", "tracking", "counter", "analytics", "matomo", "piwik", "sponsor", "affiliate"]
)
ADVERT_SIZES = frozenset(
    {(728, 90), (300, 250), (160, 600), (468, 60), (320, 50), (300, 600), (970, 250), (336, 280)}
)


def is_advert_url(host: str, path_words: Iterable[str]) -> bool:
    return _is_advert_host(host) or not _ADVERT_WORDS.isdisjoint(path_words)


@lru_cache(maxsize=1024)
def _is_advert_host(host: str) -> bool:
    return _ADVERT_HOST.search(host) is not None


def read_names(tag: str, classes: str, name: str | None) -> tuple[tuple[str, ...], int]:
    """The words of an element's class and id, and the marks of those words and its tag."""
    return _read_names(tag, (f"{classes} {name}" if name else classes)[:MAX_NAME_LENGTH])


@lru_cache(maxsize=16384)
def _read_names(tag: str, names: str) -> tuple[tuple[str, ...], int]:
    words = name_words(names)
    return words, marks_of((tag, *words))


def marks_of(words: Iterable[str]) -> int:
    """The marks that any of these lower-case words carry, as bits."""
    bits = 0
    for word in words:
        bits |= _word_marks(word)
    return bits


@lru_cache(maxsize=16384)
def _word_marks(word: str) -> int:
    return sum(mark for mark, pattern in _PATTERNS if pattern.fullmatch(word))
