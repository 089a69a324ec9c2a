"""What a link is for, as far as its URL says. The crawl's results can overrule all but `ACTION`."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Role(IntEnum):
    """Links are tried in this order."""

    START = 0
    SITEMAP = 1
    NEXT_PAGE = 2
    PLAIN = 3
    OTHER_PAGE = 4
    FILTER = 5
    """The same list, narrowed, sorted or shown otherwise."""
    ALIAS = 6
    """Another URL of a known item."""
    INFO = 7
    ACTION = 8
    """Baskets, logins and the like, which a request may change."""


_ACTION = re.compile(
    r"(?:add|remove|delete)-?(?:to|from)-?(?:cart|basket|bag|wish-?list|compare|favou?rites)"
    r"|(?:shopping-?|view-?|my-?)?(?:cart|basket|account|wish-?list)|shopping-?bag|check-?out"
    r"|(?:wp-)?(?:log|sign)-?(?:in|out|on|off|up)|register|(?:lost|forgot|reset)-?password|wp-admin"
    r"|(?:product-?)?compare|unsubscribe"
    r"|warenkorb|kasse|anmelden|abmelden|merkzettel|mein-konto|panier|(?:de)?connexion|mon-compte"
    r"|carrito|mi-cuenta|carrello|carrinho|winkelwagen|inloggen|koszyk|logowanie|varukorg"
)
_ACTION_PARAMETER = re.compile(r"action|act|do|route|controller|main_page|task")
_INFO = re.compile(
    r"(?:about|contact|privacy|cookies?|terms|shipping|delivery|returns?|refund|legal)"
    r"(?:-(?:us|policy|notice|info|of-\w+|and-\w+))?|faqs?|help|careers|jobs|newsletter|imprint"
    r"|accessibility|impressum|datenschutz|agb|kontakt|mentions-legales|cgv|aviso-legal"
)
_FILTER = re.compile(
    r"\w*(?:sort|order|filter|facet)[\w.\[\]-]*|dir|view|mode|display|layout|\w*limit|per_?page"
    r"|page_?size|colou?r|size|brand|material|rating|(?:m(?:in|ax)_?)?price\w*|(?:in_?)?stock"
    r"|currency|lang|q|search|print|share|replytocom"
)
_PAGE_PARAMETER = re.compile(r"p|pg|page|paged|page_?(?:no|num|number)|pagina|seite|start|offset")
_PAGE_STEP = re.compile(r"/(?:page|seite|pagina)[/_-]?\d+(?:\.html?)?$")
_EXTENSION = re.compile(r"\.(?:php|s?html?|aspx?|jsp|do)$")


class Address(NamedTuple):
    """A URL's steps and parameters, without those that number its page."""

    steps: tuple[str, ...]
    parameters: frozenset[tuple[str, str]]
    is_paged: bool

    def changes_from(self, other: "Address") -> list[str]:
        """The names of the parameters that this one adds, or gives another value."""
        return sorted({name for name, _ in self.parameters - other.parameters})


@lru_cache(maxsize=4096)
def address_of(url: str) -> Address:
    parts = urlsplit(url.lower())
    path, paged = _PAGE_STEP.subn("", parts.path.rstrip("/"))
    given = frozenset(parse_qsl(parts.query, keep_blank_values=True))
    kept = frozenset(it for it in given if not _PAGE_PARAMETER.fullmatch(it[0]))
    return Address(tuple(filter(None, path.split("/"))), kept, bool(paged) or kept != given)


@lru_cache(maxsize=4096)
def actions_in(address: Address) -> frozenset[str]:
    """The words of a URL that name an action. A wicker basket is none."""
    words = [*address.steps]
    for name, value in address.parameters:
        words += [name, *(value.split("/") if _ACTION_PARAMETER.fullmatch(name) else ())]
    return frozenset(filter(_ACTION.fullmatch, map(_word, words)))


def role_of(address: Address, source: Address | None) -> Role:
    """Of a link on the page at `source`, or in a sitemap."""
    if source and address.steps[: len(source.steps)] == source.steps:
        added = address.steps[len(source.steps) :]
        if not added and address.parameters == source.parameters and address.is_paged:
            return Role.OTHER_PAGE
        if not added and any(map(is_filter, address.changes_from(source))):
            return Role.FILTER
        if source.steps and any(is_filter(re.split(r"[-_=:]", step)[0]) for step in added):
            return Role.FILTER
    is_info = address.steps and _INFO.fullmatch(_word(address.steps[-1]))
    return Role.INFO if is_info else Role.PLAIN


def is_filter(name: str) -> bool:
    return bool(_FILTER.fullmatch(name))


def _word(step: str) -> str:
    return _EXTENSION.sub("", step).replace("_", "-")
