"""The values in a card that may be a part of its record, each described by bags of features."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from scrapy_srv.fields.listing.cards import MONEY
from scrapy_srv.fields.ranking.linear import Block
from scrapy_srv.fields.ranking.words import at_least, rounded
from scrapy_srv.page import Element, Page, collapse
from scrapy_srv.page.blocks import markup_words
from scrapy_srv.page.image_sources import resolve_image
from scrapy_srv.values.base import UNTAUGHT, Excerpt
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.matching import words_of
from scrapy_srv.values.numbers import amounts_in

MAX_ELEMENTS = 300
MAX_TEXT = 400
MAX_VALUES = 40
LEVELS = 3
ROLES = ("", "", "")

_LINE = re.compile(".+")
_DIGIT = re.compile(r"\d")
_TITLES = {"a": ("title", "aria-label"), "img": ("alt",)}


class Value(NamedTuple):
    """`attribute` is where in the element it stands, if not in its text."""

    value: Scalar
    element: Element
    attribute: str
    features: list[str]


class Card:
    def __init__(self, page: Page, element: Element) -> None:
        self.page, self.element = page, element
        self.elements = list(islice(element.iter("*"), MAX_ELEMENTS))
        around = islice(element.iterancestors("a"), 1)
        links = chain(around, (own for own in self.elements if own.tag == "a"))
        self.links = [(own, href) for own in links if (href := own.get("href", "").strip())]

    def values(self, form: Form, priced: bool = False) -> list[Value]:
        """Numbers that are `priced` are sought only in the lines with money, if there are any."""
        if form == "url":
            found = self._urls()
        elif form == "number":
            found = self._amounts(priced)
        else:
            found = self._mentions(form) if FORMS[form].typed else self._texts()
        return list(islice(found, MAX_VALUES))

    def _texts(self) -> Iterator[Value]:
        flow = self.page.flow
        slug = {word for _, href in self.links[:3] for word in words_of(href[:MAX_TEXT])}
        steps = (
            step
            for _, href in self.links[:1]
            for step in href[:MAX_TEXT].partition("?")[0].split("/")
        )
        named = set(words_of(max(steps, key=len, default="")))
        titles = [
            (collapse(text[:MAX_TEXT]), own, name)
            for own in self.elements
            for name in _TITLES.get(own.tag, ())
            if (text := own.get(name, "").strip())
        ]
        # Of the elements with the same text, the innermost stands for all.
        shown = {span: own for own in self.elements if (span := flow.spans.get(own))}
        first, last = (flow.node_at(own) for own in flow.spans[self.element])
        for node in range(first, min(last + 1, first + MAX_VALUES)):
            if flow.starts[node] < flow.spans[self.element][1]:
                shown.setdefault((flow.starts[node], flow.ends[node]), flow.holders[node])
        texts = [
            (flow.text[start:end], own, "")
            for (start, end), own in sorted(shown.items(), key=lambda pair: pair[0])
            if end - start <= MAX_TEXT and flow.text.count("\n", start, end) < 3
        ]
        times = Counter(text.lower() for text, _, _ in chain(texts, titles))
        titled = {word for text, _, _ in titles[:4] for word in words_of(text)}
        nth = 0
        for text, own, name in chain(texts[: MAX_VALUES - 6], titles[:6]):
            words = words_of(text)
            distinct = set(words)
            features = [
                f"words {rounded(len(words))}",
                f"lines {text.count(chr(10))}",
                f"in the link {3 * len(distinct & slug) // (len(distinct) or 1)}/3",
                f"of the link {4 * len(distinct & named) // (len(named) or 1)}/4",
                f"words in the link {rounded(len(distinct & slug))}",
                f"digits {4 * len(_DIGIT.findall(text)) // len(text)}/4",
                f"opens with {_kind(text[0])}",
                f"ends with {_kind(text[-1])}",
                *(f"first word {word}" for word in words[:1]),
                *at_least("times in the card", times[text.lower()] - 1),
            ]
            if not name and titled:
                features.append(
                    f"in a title {3 * len(distinct & titled) // (len(distinct) or 1)}/3"
                )
                features.append(
                    f"of the titles {3 * len(distinct & titled) // (len(titled) or 1)}/3"
                )
            if not name:
                features.append(f"wordy texts before {min(nth, 4)}")
                nth += len(words) > 1
            yield Value(collapse(text), own, name, features)

    def _amounts(self, priced: bool) -> Iterator[Value]:
        flow = self.page.flow
        start, end = flow.spans[self.element]
        lines = [
            line.span() for line in _LINE.finditer(flow.text, start, end) if _DIGIT.search(line[0])
        ]
        if priced:
            lines = [own for own in lines if MONEY.search(flow.text, *own)] or lines
        excerpt = Excerpt.visible(self.page)
        amounts = [a for line in lines[:MAX_VALUES] for a in amounts_in(excerpt, UNTAUGHT, *line)]
        money = sorted({own.value for own in amounts if own.unit == "money" and not own.role})
        nth = 0
        for own in amounts:
            line = flow.text.rfind("\n", 0, own.start) + 1
            before = flow.text[max(line, own.start - 20) : own.start].lower().split()[-2:]
            after = flow.text[own.end : own.end + 20].partition("\n")[0].lower().split()[:1]
            features = [
                f"unit {own.unit}",
                f"role {own.role}",
                f"zero {not own.value}",
                *(f"after {_DIGIT.sub('9', word)}" for word in before or ["nothing"]),
                *(f"before {_DIGIT.sub('9', word)}" for word in after or ["nothing"]),
            ]
            if own.unit == "money" and not own.role:
                features.append(f"money before {min(nth, 3)}")
                features.append(f"lower money {min(money.index(own.value), 2)}")
                nth += 1
            elif money:
                features.append("beside plain money")
            yield Value(own.value, flow.holders[flow.node_at(own.numeral[0])], "", features)

    def _mentions(self, form: Form) -> Iterator[Value]:
        flow = self.page.flow
        start, end = flow.spans[self.element]
        excerpt = Excerpt(flow.text[start:end], self.page)
        for nth, span in enumerate(FORMS[form].spans(excerpt.text, self.page)):
            if (value := FORMS[form].read_mention(excerpt, span)) is not None:
                before = words_of(excerpt.text[max(0, span[0] - 20) : span[0]])[-2:]
                features = [f"values before {min(nth, 3)}", *(f"after {word}" for word in before)]
                yield Value(value, flow.holders[flow.node_at(start + span[0])], "", features)

    def _urls(self) -> Iterator[Value]:
        page, times = self.page, Counter(href for _, href in self.links)
        most = max(times.values(), default=0)
        for nth, (own, href) in enumerate(self.links[:MAX_VALUES]):
            if (url := page.resolve(href)) and url.startswith("http") and href[0] != "#":
                start, end = page.flow.spans.get(own, (0, 0))
                yield Value(url, own, "href", [
                    f"links before {min(nth, 3)}",
                    f"text {rounded((end - start) // 4)}",
                    f"commonest {times[href] == most}",
                    f"query {'?' in href}",
                    f"fragment {'#' in href}",
                    f"picture {next(own.iter('img'), None) is not None}",
                    f"heading {next(own.iter('h2', 'h3', 'h4'), None) is not None}",
                ])  # fmt: skip
        for nth, own in enumerate(islice(self.element.iter("img"), LEVELS)):
            for name in ("src", "data-src"):
                if source := resolve_image(own.get(name, ""), page):
                    yield Value(source, own, name, [f"pictures before {nth}"])


def _kind(character: str) -> str:
    return "A" if character.isalpha() else "9" if character.isdigit() else character


def describe_values(
    cards: Sequence[Card], form: Form, priced: bool = False
) -> tuple[list[list[Value]], Block]:
    """Each card's values, and the features of them all: their own, their markup's, their column's.

    A column is the values that are marked up alike. One whose value varies from card to card, and
    that most cards have, is likelier a part than a badge or a button is.
    """
    by_card = [card.values(form, priced) for card in cards]
    columns: dict[tuple[str | None, ...], list[tuple[int, Value]]] = defaultdict(list)
    keys = []
    for number, values in enumerate(by_card):
        for own in values:
            element, parent = own.element, own.element.getparent()
            above = None if parent is None else parent.get("class") or parent.tag
            keys.append((own.attribute, element.tag, element.get("class"), above))
            columns[keys[-1]].append((number, own))
    bags = [own.features for values in by_card for own in values]
    firsts = {}
    for key, members in columns.items():
        firsts[key] = len(bags)
        bags += _markup(members[0][1], cards[members[0][0]].element), _column(members, len(cards))
    uses = [(n, firsts[key], firsts[key] + 1) for n, key in enumerate(keys)]
    return by_card, Block.of(bags, uses, ROLES)


def _markup(value: Value, card: Element) -> list[str]:
    found, spans = [f"in {value.attribute or 'text'}"], [value.element]
    spans += islice(value.element.iterancestors(), LEVELS)
    for level, own in enumerate(spans):
        words = markup_words(own.tag, own.get("class"), own.get("itemprop"), own.get("data-testid"))
        if own is card:
            break
        found += (f"{'under' if level else 'named'} {word}" for word in words)
        found += (f"near {word}" for word in words if level < 2)
        found += ["near a heading"] * (own.tag in ("h2", "h3", "h4", "h5") and level < 3)
    return list(dict.fromkeys(found))


def _column(members: list[tuple[int, Value]], cards: int) -> list[str]:
    holders = len({number for number, _ in members})
    distinct = len({own.value for _, own in members})
    return [
        f"in {4 * holders // cards}/4 of the cards",
        f"varies {4 * (distinct - 1) // max(1, len(members) - 1)}/4",
        f"once a card {len(members) == holders}",
    ]
