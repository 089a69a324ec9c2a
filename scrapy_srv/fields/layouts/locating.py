"""Finding every place on a page where a label occurs."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from urllib.parse import unquote

from scrapy_srv.fields.layouts.cuts import spans_of
from scrapy_srv.fields.layouts.data_finder import DataFinder
from scrapy_srv.fields.layouts.places import DATA, ELEMENT, LINE, TEXT, URL, Place, View
from scrapy_srv.page import Element, collapse
from scrapy_srv.page.names import MAX_NAME_LENGTH, attributes_of
from scrapy_srv.values.base import Excerpt
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.matching import (
    Haystack,
    is_boundary,
    overlap,
    value_key,
    words_of,
)

MAX_OCCURRENCES = 120
MAX_WRAPPERS = 4
MAX_CONTEXT = 400
"""How much more than the value a place may hold, in characters."""

_LINKS = frozenset({"action", "content", "data", "href", "poster", "src", "value"})
_NOT_VALUES = frozenset({"class", "d", "height", "sizes", "srcset", "style", "width"})
_SEPARATOR = "\0"

Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Occurrence:
    """A label in a place. `span` is None where the place holds it with other text in between.

    Occurrences of one `offset` are the same characters, seen as a text node, an element and so on.
    """

    place: Place
    span: Span | None
    label: Scalar
    offset: int

    @property
    def is_whole(self) -> bool:
        return self.span == (0, len(self.place.text))


class Finder:
    """One page's text and data, ready to be searched."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.flow = view.page.flow
        self._scripts = DataFinder(view)
        self._typed: dict[tuple[Form, bool], dict[str, list[Span]]] = {}

    @cached_property
    def _visible(self) -> Haystack:
        return Haystack(self.flow.text)

    @cached_property
    def _data_places(self) -> dict[int, tuple[Element | int, str, str]]:
        """Attributes and JSON-LD values, by their offset in `_data`."""
        page = self.view.page
        entries: list[tuple[Element | int, str, str]] = [
            (index, "", value.text) for index, value in enumerate(page.json_values)
        ]
        entries += [
            (element, f"@{name}", collapse(value))
            for element in page.iter()
            for name, value in attributes_of(element)
            if 0 < len(value) < 5000 and _is_value_attribute(name)
        ]
        places, offset = {}, 0
        for entry in entries:
            places[offset] = entry
            offset += len(entry[2]) + 1
        return places

    @cached_property
    def _data(self) -> Haystack:
        return Haystack(_SEPARATOR.join(text for *_, text in self._data_places.values()))

    def find(
        self, label: Scalar, form: Form, holder: Element | None = None, *, scripts: bool = True
    ) -> list[Occurrence]:
        """The label's occurrences; only those in `holder`, if it has any.

        Without `scripts`, their data is searched only for a label that is nowhere else.
        """
        found = [o for s in self._spans(label, form, False) for o in self._in_text(s, label)]
        found += [o for s in self._spans(label, form, True) for o in self._in_data(s, label)]
        if form == "url":
            found += self._links(str(label))
        if form == "text" and not any(o.place.kind in (ELEMENT, TEXT) for o in found):
            found += self._scattered(str(label))
        if scripts or not found:
            found += self._in_scripts(label, form, thorough=not found)
        if not found and form != "url":
            found = [*self._in_url(label, form)] or [*self._in_classes(label)]
        if holder is not None:
            return [o for o in found if _is_at(o.place, holder)] or found
        return found

    def has(self, label: Scalar, form: Form) -> bool:
        return bool(self._spans(label, form, False) or self.find(label, form, scripts=False))

    def is_scripted(self, label: Scalar, form: Form) -> bool:
        """Whether a label is in the page's script data alone."""
        found = () if self._spans(label, form, False) else self.find(label, form, scripts=False)
        return any(occurrence.place.kind == DATA for occurrence in found)

    def _in_scripts(self, label: Scalar, form: Form, *, thorough: bool) -> list[Occurrence]:
        found = islice(self._scripts.find(label, form, thorough), MAX_OCCURRENCES)
        return [Occurrence(place, span, label, hash(place.json.owners)) for place, span in found]

    def plainness(self, label: Scalar, form: Form) -> int:
        """2 if the page's text has a label by itself, 1 if among other words, and 0 if not."""
        spans, flow = self._spans(label, form, False), self.flow
        if not spans or FORMS[form].typed:
            return 2 * bool(spans)
        starts = (flow.starts[flow.node_at(start)] for start, _ in spans)
        return 1 + any(start - 1 <= own for (start, _), own in zip(spans, starts, strict=True))

    def nearest(self, label: Scalar) -> str:
        """The line of the page that is most like a label."""
        text = str(label)
        lines = [line for line in self.flow.text.split("\n") if len(line) < 4 * len(text) + 40]
        lines = sorted(lines[:20000], key=lambda line: -overlap(line, text))[:300]
        shortened = {line[:200]: line for line in lines}
        closest = difflib.get_close_matches(text[:200], shortened, n=1, cutoff=0.2)
        return shortened[closest[0]] if closest else ""

    def _spans(self, label: Scalar, form: Form, in_data: bool) -> list[Span]:
        haystack = self._data if in_data else self._visible
        if FORMS[form].typed:
            return self._readings(form, in_data).get(value_key(label), [])[:MAX_OCCURRENCES]
        if form == "url" and in_data:
            return []
        text = haystack.text
        for spelling in dict.fromkeys((str(label), str(label).strip(" .,:;"))):
            spans = (s for s in haystack.find(spelling) if all(is_boundary(text, at) for at in s))
            if found := list(islice(spans, MAX_OCCURRENCES)):
                return found
        return []

    def _readings(self, form: Form, in_data: bool) -> dict[str, list[Span]]:
        """Where each number or date is mentioned, under any convention."""
        if (form, in_data) not in self._typed:
            page = self.view.page
            excerpt = Excerpt(self._data.text, page, True) if in_data else Excerpt.visible(page)
            self._typed[form, in_data] = {
                key: [span for span in spans if not (in_data and _is_in_code(excerpt.text, span))]
                for key, spans in FORMS[form].find(excerpt).items()
            }
        return self._typed[form, in_data]

    def _in_text(self, span: Span, label: Scalar) -> Iterator[Occurrence]:
        """The elements, text node and line that hold these offsets, in order of preference."""
        flow, (start, end) = self.flow, span
        first = flow.node_at(start)
        smallest = self._holder(span)
        if smallest is None:
            return
        options: list[tuple[Place, int]] = []
        # If the label is a whole element, the next wider one may hold it on other pages.
        extents = {flow.spans[smallest]}
        for element in (smallest, *islice(smallest.iterancestors(), MAX_WRAPPERS)):
            extents.add(extent := flow.spans[element])
            is_page = element is not smallest and element.tag in ("head", "body", "html")
            if is_page or len(extents) > 1 + (span in extents):
                break
            options.append((self.view.places([element], ELEMENT)[0], extent[0]))
        if end <= flow.ends[first]:
            options += [(place, flow.starts[first]) for place in self._text_places(first)]
        line_start = flow.text.rfind("\n", 0, start) + 1
        elements = [place for place, _ in options if place.kind == ELEMENT]
        outer = next((place for place in elements if "\n" in place.text), elements[0])
        first_line = flow.spans[outer.element][0]
        if "\n" not in flow.text[start:end]:
            lines = self.view.places([outer.element], LINE)
            index = flow.text.count("\n", first_line, start)
            options.append((lines[index], max(line_start, first_line)))
            if outer is not elements[0] and span == flow.spans[smallest]:
                options.append((self.view.places([smallest], LINE)[0], start))
        for place, offset in options:
            if len(place.text) <= 2 * (end - start) + MAX_CONTEXT:
                yield Occurrence(place, (start - offset, end - offset), label, start)

    def _holder(self, span: Span) -> Element | None:
        """The smallest element that holds these offsets."""
        element: Element | None = self.flow.holders[self.flow.node_at(span[0])]
        while element is not None and self.flow.spans[element][1] < span[1]:
            element = element.getparent()
        return element

    def _text_places(self, node: int) -> list[Place]:
        flow = self.flow
        holder = flow.holders[node]
        first = flow.node_at(flow.spans[holder][0])
        rank = flow.holders[first:node].count(holder)
        places = self.view.places([holder], TEXT)[rank : rank + 1]
        return [place for place in places if place.text == flow.node_text(node)]

    def _in_data(self, span: Span, label: Scalar) -> Iterator[Occurrence]:
        offset = self._data.text.rfind(_SEPARATOR, 0, span[0]) + 1
        if offset not in self._data_places:
            return
        owner, kind, text = self._data_places[offset]
        is_json = isinstance(owner, int)
        place = self._data_place(owner, kind)
        context = MAX_CONTEXT * 10 if is_json else 60
        if len(text) <= span[1] - span[0] + context:
            yield Occurrence(place, (span[0] - offset, span[1] - offset), label, -1 - span[0])

    def _data_place(self, owner: Element | int, kind: str) -> Place:
        if isinstance(owner, int):
            return self.view.json_place(owner)
        return self.view.places([owner], kind)[0]

    @cached_property
    def _targets(self) -> dict[str, list[int]]:
        targets = defaultdict(list)
        for offset, (_, kind, text) in self._data_places.items():
            is_link = kind[1:] in _LINKS or kind.startswith("@data-") or not kind
            if (
                is_link
                and (kind == "@href" or " " not in text)
                and (kind == "@href" or "/" in text or "." in text)
            ):
                targets[unquote(self.view.page.resolve(text) or "")].append(offset)
        return targets

    def _links(self, url: str) -> Iterator[Occurrence]:
        for offset in self._targets.get(unquote(url), [])[:MAX_OCCURRENCES]:
            owner, kind, text = self._data_places[offset]
            yield Occurrence(self._data_place(owner, kind), (0, len(text)), url, -1 - offset)

    def _in_url(self, label: Scalar, form: Form) -> Iterator[Occurrence]:
        """An id, slug or date in the page's own URL. A title is not its slug, so case counts."""
        page = self.view.page
        for place in self.view.places(page.roots[:1], URL):
            text = place.text
            if form == "text":
                spans = list(spans_of(str(label), text))
            else:
                spans = FORMS[form].find(Excerpt(text, page)).get(value_key(label), [])
            yield from (Occurrence(place, span, label, place.index) for span in spans)

    def _in_classes(self, label: Scalar) -> Iterator[Occurrence]:
        """A word that only a style sheet shows, as in `class="stars Three"`."""
        if not isinstance(label, str) or " " in label or len(label) < 3:
            return
        for offset, element in enumerate(self._by_class.get(label, [])[:MAX_OCCURRENCES]):
            place = self.view.places([element], "@class")[0]
            if (start := f" {place.text} ".find(f" {label} ")) >= 0:
                yield Occurrence(place, (start, start + len(label)), label, offset)

    @cached_property
    def _by_class(self) -> dict[str, list[Element]]:
        found = defaultdict(list)
        for element in self.view.page.iter():
            for name in element.get("class", "")[:MAX_NAME_LENGTH].split()[:20]:
                found[name].append(element)
        return found

    def _scattered(self, label: str) -> Iterator[Occurrence]:
        """Elements that hold nearly all of a longer label's words, and not many more."""
        words = label.split()
        if len(words) < 4:
            return
        size = min(5, len(words) // 2)
        pieces = [" ".join(words[at : at + size]) for at in (0, len(words) // 2, -size - 1)]
        starts = {start for piece in pieces for start, _ in islice(self._visible.find(piece), 3)}
        wanted, seen = set(words_of(label)), set()
        for start in sorted(starts):
            holder = self.flow.holders[self.flow.node_at(start)]
            matches = 0
            for element in (holder, *holder.iterancestors()):
                first, last = self.flow.spans[element]
                if last - first > 3 * len(label) + 200 or matches == MAX_WRAPPERS:
                    break
                text = self.flow.text[first:last]
                missing = len(wanted.difference(words_of(text)))
                if missing <= len(wanted) // 12 and element not in seen:
                    seen.add(element)
                    matches += 1
                    yield Occurrence(self.view.places([element], ELEMENT)[0], None, label, start)


def _is_in_code(text: str, span: Span) -> bool:
    """Whether a mention is part of an id or of a path."""
    return text[span[0] - 1 : span[0]].isalpha() or text[span[1] : span[1] + 1] == "/"


@lru_cache(maxsize=4096)
def _is_value_attribute(name: str) -> bool:
    return name not in _NOT_VALUES and bool(re.fullmatch(r"(?!on)[\w:.-]+", name))


def _is_at(place: Place, holder: Element) -> bool:
    if place.in_json:
        return False
    return place.element is holder or holder in place.element.iterancestors()
