"""What web authors call the parts of a page, in tags, class names and URLs.

The learned vocabularies only know the words of their training pages. These lists carry what is
common knowledge; how much each one counts is still learned.
"""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache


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
    Mark.RELATED: "reco recos trending more also cross next prev previous readmore outbrain "
    "taboola yarpp crp viewed ranking other others onward further most latest",
    Mark.TEASER: "card cards tile tiles excerpt listing feed loop stories posts articles products",
    Mark.CHROME: "aside side nav navbar navi navigation masthead rail breadcrumb breadcrumbs "
    "toolbar topbar widget widgets secondary",
    Mark.PERSON: "byline profile bio contributor writer user reporter columnist headshot "
    "journalist seller contact",
    Mark.COMMENT: "comment comments commentlist review reviews reply disqus testimonial rating",
    Mark.ADVERT: "ad ads adv banner banners werbung anzeige dfp partner partners affiliate "
    "newsletter signup paywall cta offer offers app",
    Mark.SOCIAL: "share sharing follow facebook twitter whatsapp pinterest linkedin telegram rss "
    "print google instagram",
    Mark.ICON: "ico badge badges emoji smiley smilies flag flags sprite button btn arrow brand "
    "brands payment star stars spinner loader loading placeholder spacer blank pixel close qr",
    Mark.BODY: "entry prose story text richtext rte wysiwyg description paragraph",
    Mark.HERO: "hero lead lede feature featured main primary cover top opener aufmacher big",
    Mark.GALLERY: "lightbox fancybox slideshow fotorama pdp thumbs thumbnails photos images",
    Mark.FIGURE: "figure caption alignnone aligncenter alignleft alignright inline attachment "
    "photo foto",
    Mark.VIDEO: "poster youtube audio podcast play",
    Mark.OPTION: "color colors colour colours variant variants variation option options sku",
    Mark.OVERLAY: "modal popup dialog overlay cookie consent dropdown tooltip template hidden",
    Mark.ARTICLE: "article",
}
_PARTS_OF_WORDS = {
    Mark.RELATED: "related recomm similar popular upsell crosssell suggest recent recirc accessor",
    Mark.TEASER: "teaser promo",
    Mark.CHROME: "sidebar footer menu",
    Mark.PERSON: "author autor avatar",
    Mark.ADVERT: "advert sponsor subscri donat",
    Mark.SOCIAL: "social",
    Mark.ICON: "logo icon",
    Mark.BODY: "body",
    Mark.GALLERY: "galler galerie zoom",
    Mark.VIDEO: "video player",
    Mark.OPTION: "swatch",
}
_MARK_OF_WORD = {word: mark for mark, words in _WORDS.items() for word in words.split()}
_MARK_OF_PART = {part: mark for mark, parts in _PARTS_OF_WORDS.items() for part in parts.split()}
_PART = re.compile("|".join(_MARK_OF_PART))
TAG_MARKS = {
    "article": Mark.ARTICLE,
    "aside": Mark.CHROME,
    "button": Mark.ICON,
    "dialog": Mark.OVERLAY,
    "figure": Mark.FIGURE,
    "footer": Mark.CHROME,
    "main": Mark.HERO,
    "nav": Mark.CHROME,
    "template": Mark.OVERLAY,
}
# A word starts a name, follows a separator or is in camel case. Hashes such as x9f2 have none.
_WORD = re.compile(r"[A-Za-z](?<![0-9a-z][a-z])[a-z]++(?![0-9][a-zA-Z])")

_ADVERT_NETWORKS = frozenset(
    "2mdn adform adnxs amazon-adsystem awin1 criteo doubleclick google-analytics googleadservices "
    "googlesyndication googletagmanager ioam omtrdc outbrain outbrainimg quantserve "
    "scorecardresearch taboola vgwort xiti".split()
)
_ADVERT_WORDS = frozenset(
    "ad ads advert adverts adserver banner banners beacon pixel track tracker tracking counter "
    "analytics matomo piwik sponsor affiliate".split()
)
ADVERT_SIZES = frozenset(
    {(728, 90), (300, 250), (160, 600), (468, 60), (320, 50), (300, 600), (970, 250), (336, 280)}
)


def is_advert_network(host: str) -> bool:
    return not _ADVERT_NETWORKS.isdisjoint(host.split(".")[-3:-1])


def is_advert_url(host: str, path_words: Iterable[str]) -> bool:
    return host.partition(".")[0] in _ADVERT_WORDS or not _ADVERT_WORDS.isdisjoint(path_words)


@lru_cache(maxsize=16384)
def read_names(names: str) -> tuple[tuple[str, ...], int]:
    """The lower-case words in class and id attributes, and their marks."""
    words = " ".join(_WORD.findall(names)).lower().split()
    return tuple(words), marks_of(words)


def marks_of(words: Collection[str]) -> int:
    """The marks that any of these lower-case words carry, as bits."""
    bits = 0
    for word in _MARK_OF_WORD.keys() & words:
        bits |= _MARK_OF_WORD[word]
    for part in _PART.findall(" ".join(words)):
        bits |= _MARK_OF_PART[part]
    return bits
