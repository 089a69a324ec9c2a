"""The text of a tree as a reader sees it, in one string."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from lxml import etree

from scrapy_srv.page.visibility import INERT, TEXTLESS, Element, is_hidden

BLOCKS = frozenset(
    "address article aside blockquote body br button caption center dd details dialog div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li main "
    "menu nav ol option p pre section select summary table tbody td textarea tfoot th thead title "
    "tr ul".split()
)
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_ENDS_IN_CENTS = re.compile(r"\d[.,]\d\d\Z")


def collapse(text: str) -> str:
    return " ".join(text.split())


def text_of(element: Element, reveals: bool = False) -> str:
    """An element's visible text, with a newline between its lines."""
    if len(element) or element.tag == "pre":
        return Flow([element], reveals=reveals).text
    return " ".join((element.text or "").split())


class Flow:
    """Visible text, with one newline between lines and one space between words.

    Text node `i` is `text[starts[i]:ends[i]]`, and lies directly in `holders[i]`. Each line of
    preformatted text counts as a node, and `spacing` keeps the white space before it, by offset.
    `spans` has the offsets of every element that holds text, children before their parents.
    Elements in `omit` are read as if they were empty, and so are hidden ones unless the flow
    `reveals` them. The roots themselves count as shown.
    """

    def __init__(
        self,
        roots: Iterable[Element],
        omit: frozenset[Element] = frozenset(),
        *,
        reveals: bool = False,
    ) -> None:
        self.reveals = reveals
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.holders: list[Element] = []
        self.spans: dict[Element, tuple[int, int]] = {}
        self.spacing: dict[int, str] = {}
        self._parts: list[str] = []
        for root in roots:
            self._read(root, omit)
        self.text = "".join(self._parts)
        del self._parts

    def node_at(self, offset: int) -> int:
        """The index of the text node that holds an offset, or that comes last before it."""
        return bisect_right(self.starts, offset) - 1

    def node_text(self, index: int) -> str:
        return self.text[self.starts[index] : self.ends[index]]

    def _read(self, root: Element, omit: frozenset[Element]) -> None:  # noqa: C901
        # One loop with few calls: this is the hottest code of the package.
        starts, ends, holders, parts = self.starts, self.ends, self.holders, self._parts
        size = ends[-1] if ends else 0
        gap = "\n"
        preformatted = 0
        hides = not self.reveals
        stack: list[tuple[Element, str, int]] = []
        walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
        for event, element in walk:
            if event == "start":
                tag = element.tag
                stack.append((element, tag, len(starts)))
                if tag in BLOCKS:
                    gap = "\n"
                    preformatted += tag == "pre"
                may_hide = hides and (
                    tag in INERT or element.get("style") or element.get("hidden") is not None
                )
                if (
                    tag in TEXTLESS
                    or element in omit
                    or (may_hide and element is not root and is_hidden(element))
                ):
                    walk.skip_subtree()
                    continue
                raw = element.text
            else:
                if event == "end":
                    _, tag, first = stack.pop()
                    if first < len(starts):
                        self.spans[element] = starts[first], size
                    if not stack:
                        break
                    if tag in BLOCKS:
                        gap = "\n"
                        preformatted -= tag == "pre"
                raw = element.tail
            if not raw:
                continue
            if preformatted and "\n" in raw:
                size, gap = self._read_lines(raw, stack[-1][0], size, gap)
            elif raw.isspace():
                gap = gap or " "
            else:
                if size and (gap or raw[0].isspace()):
                    parts.append(gap or " ")
                    size += 1
                elif size and raw[0].isdecimal() and _ENDS_IN_CENTS.search(parts[-1][-4:]):
                    # Two elements' numbers, which a style sheet keeps apart.
                    parts.append(" ")
                    size += 1
                text = " ".join(raw.split())
                parts.append(text)
                starts.append(size)
                size += len(text)
                ends.append(size)
                holders.append(stack[-1][0])
                gap = " " if raw[-1].isspace() else ""

    def _read_lines(self, raw: str, holder: Element, size: int, gap: str) -> tuple[int, str]:
        space = ""
        for line in raw.splitlines(keepends=True):
            if line.isspace():
                space += line
                continue
            space += line[: len(line) - len(line.lstrip())]
            if size and (gap := _widest(gap + space)):
                self._parts.append(gap)
                size += 1
            text = collapse(line)
            self.spacing[size] = space
            self._parts.append(text)
            self.starts.append(size)
            size += len(text)
            self.ends.append(size)
            self.holders.append(holder)
            gap, space = "", line[len(line.rstrip()) :]
        return size, _widest(gap + space)


def _widest(space: str) -> str:
    return "\n" if "\n" in space else space and " "
