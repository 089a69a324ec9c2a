"""Words and marks, cut from a page's text only where they are asked for."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeAlias

import regex

from scrapy_srv.page.document import Page
from scrapy_srv.page.visibility import Element

_UNSPACED = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=Complex_Context}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}\p{{Hangul}}]]"
_JOINER = r"[\p{M}\u00ad\u200c\u200d]"
_VISIBLE = r"[^\s\x1c-\x1f]"  # As `str.isspace` has it.
_TOKEN = regex.compile(
    rf"{_LETTER}[{_LETTER}{_JOINER}]*|\p{{Hangul}}+|{_VISIBLE}{_JOINER}*", regex.V1
)


def token_spans(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """The offsets of each run of letters and digits, and of each other character but space.

    In scripts that put no space between words, such as Chinese or Thai, each letter is a token.
    """
    return [match.span() for match in _TOKEN.finditer(text, start, end)]


class Token:
    """A word or a mark: token `index` of text node `node`, at `start:end` of its sequence."""

    __slots__ = ("end", "index", "node", "sequence", "start", "text")

    def __init__(self, sequence: "Tokens", node: int, index: int, start: int, end: int) -> None:
        self.sequence = sequence
        self.node = node
        self.index = index
        self.start = start
        self.end = end
        self.text = sequence.text[start:end]

    def __repr__(self) -> str:
        return f"<Token {self.text!r} at {self.start}>"

    @property
    def page(self) -> Page:
        return self.sequence.page

    @property
    def element(self) -> Element | None:
        """The element that holds the token, or None in a meta or JSON-LD value."""
        return self.sequence.holders[self.node]

    @property
    def previous(self) -> "Token | None":
        if self.index:
            return self.sequence.of_node(self.node)[self.index - 1]
        return self.sequence.of_node(self.node - 1)[-1] if self.node else None

    @property
    def next(self) -> "Token | None":
        sequence = self.sequence
        siblings = sequence.of_node(self.node)
        if self.index + 1 < len(siblings):
            return siblings[self.index + 1]
        return sequence.of_node(self.node + 1)[0] if self.node + 1 < len(sequence.starts) else None


Fragment: TypeAlias = Sequence[Token]
"""Tokens that follow one another in one sequence."""


class Tokens:
    """A sequence of tokens: a page's visible text, or else one `value` that it does not show.

    `source` says where such a value is from, such as `meta og:title`. No token crosses a tag.
    `memo` is for features, to keep what they work out about the sequence.
    """

    def __init__(self, page: Page, value: str | None = None, source: str = "") -> None:
        self.page = page
        self.source = source
        self.memo: dict[Any, Any] = {}
        self._nodes: dict[int, list[Token]] = {}
        self.holders: Sequence[Element | None]
        if value is None:
            flow = page.flow
            self.text, self.starts, self.ends = flow.text, flow.starts, flow.ends
            self.holders = flow.holders
        else:
            self.text, self.holders = value, [None]
            self.starts, self.ends = ([0], [len(value)]) if value.strip() else ([], [])

    def __iter__(self) -> Iterator[Token]:
        for node in range(len(self.starts)):
            yield from self.of_node(node)

    def of_node(self, node: int) -> list[Token]:
        """The tokens of one text node. There is always at least one."""
        if node not in self._nodes:
            spans = token_spans(self.text, self.starts[node], self.ends[node])
            self._nodes[node] = [Token(self, node, i, *span) for i, span in enumerate(spans)]
        return self._nodes[node]

    def between(self, start: int, end: int) -> list[Token]:
        """The tokens that lie wholly or partly between two offsets."""
        found: list[Token] = []
        for node in range(bisect_right(self.ends, start), bisect_left(self.starts, end)):
            tokens = self.of_node(node)
            first = bisect_right(tokens, start, key=attrgetter("end"))
            found += tokens[first : bisect_left(tokens, end, key=attrgetter("start"))]
        return found

    def first_in(self, element: Element | None) -> Token | None:
        """The first token of an element, if it has any."""
        span = None if element is None else self.page.flow.spans.get(element)
        return self.of_node(bisect_left(self.starts, span[0]))[0] if span else None


def hidden_sequences(page: Page) -> Iterator[Tokens]:
    """A sequence for each meta tag and each JSON-LD value."""
    for name, content in page.meta_tags:
        yield Tokens(page, content, f"meta {name}")
    for value in page.json_values:
        yield Tokens(page, value.text, f"json-ld {'/'.join(value.path)}")


def fragment_text(fragment: Fragment) -> str:
    return fragment[0].sequence.text[fragment[0].start : fragment[-1].end]
