"""Cutting a value out of its place's text, and learning how."""

import re
from bisect import insort
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice, pairwise
from typing import Any

from scrapy_srv.fields import forms
from scrapy_srv.fields.forms import Form, Scalar
from scrapy_srv.fields.layouts.locating import Occurrence
from scrapy_srv.fields.layouts.places import ELEMENT, Place, names_of
from scrapy_srv.fields.matching import fold, is_boundary, same_value, value_key
from scrapy_srv.page import Element, Flow
from scrapy_srv.page.tokens import token_spans

MAX_REPEATS = 6
NUMBER = "<number>"
"""Stands for any number where a delimiter would be."""

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_ENUMERATOR = re.compile(r"\W*(?:[^\W\d]+ )?\d{1,3}[.):]?\s*")


@dataclass(frozen=True)
class Edge:
    """One end of a value: at the `nth` delimiter, counted from the right if negative.

    With `nth` 0, the delimiter is a mark to strip from that end of the text, if it is there.
    The delimiter is outside the value unless `inside`. If `optional`, a text without the
    delimiter is not cut at this end.
    """

    delimiter: str
    nth: int = 1
    inside: bool = False
    optional: bool = False

    def find(self, text: str) -> tuple[int, int] | None:
        spans = _spans_of(self.delimiter, text)
        if self.nth > 0:
            return next(islice(spans, self.nth - 1, None), None)
        found = list(spans)
        return found[self.nth] if len(found) >= -self.nth else None

    def __str__(self) -> str:
        return f"{self.delimiter!r}" + (f" #{self.nth}" if self.nth not in (0, 1) else "")


def _spans_of(delimiter: str, text: str) -> Iterator[tuple[int, int]]:
    if delimiter == NUMBER:
        yield from (match.span() for match in _NUMBER.finditer(text))
        return
    at = text.find(delimiter)
    while at >= 0:
        end = at + len(delimiter)
        if is_boundary(text, at) and is_boundary(text, end):
            yield at, end
        at = text.find(delimiter, end)


@dataclass(frozen=True)
class Cut:
    """Elements to leave out, where the value starts and ends, and the site's way to write it."""

    omit: tuple[str, ...] = ()
    start: Edge | None = None
    end: Edge | None = None
    enumerated: bool = False
    convention: str = ""
    separator: str = ""

    @property
    def is_whole(self) -> bool:
        return self.start is None and self.end is None

    def value(self, place: Place, form: Form) -> Scalar | None:
        text = self.text(place)
        return forms.read(form, text, place.view.page, self.convention) if text else None

    def values(self, place: Place, form: Form) -> list[Scalar]:
        """A place's values in a list: one, unless a separator was taught."""
        text = self.text(place)
        texts = text.split(self.separator) if self.separator else [text]
        values = (forms.read(form, own.strip(), place.view.page, self.convention) for own in texts)
        return [value for value in values if value is not None]

    def text(self, place: Place) -> str:
        text = _without(place.element, self.omit) if self.omit else place.text
        if self.enumerated and (number := _ENUMERATOR.match(text)):
            text = text[number.end() :]
        if self.start and not self.start.nth:
            text = text.removeprefix(self.start.delimiter).lstrip()
        elif self.start:
            if span := self.start.find(text):
                text = text[span[0 if self.start.inside else 1] :].lstrip()
            elif not self.start.optional:
                return ""
        if self.end and not self.end.nth:
            return text.removesuffix(self.end.delimiter).rstrip()
        if self.end:
            if span := self.end.find(text):
                return text[: span[1 if self.end.inside else 0]].rstrip()
            return text if self.end.optional else ""
        return text

    def describe(self) -> list[str]:
        clauses = [f"without({selector})" for selector in self.omit]
        clauses += ["without(its leading number)"] * self.enumerated
        if self.start:
            clauses.append(f"{'from' if self.start.inside else 'after'}({self.start})")
        if self.end:
            clauses.append(f"{'through' if self.end.inside else 'before'}({self.end})")
        clauses += [f"split({self.separator!r})"] * bool(self.separator)
        return clauses + [f"written({self.convention})"] * bool(self.convention)

    def to_data(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Cut":
        start, end = (_edge(data[side]) if side in data else None for side in ("start", "end"))
        omit = tuple(map(str, data.get("omit", ())))
        convention, separator = (str(data.get(name, "")) for name in ("convention", "separator"))
        return cls(omit, start, end, bool(data.get("enumerated")), convention, separator)


def _edge(data: dict[str, Any]) -> Edge:
    edge = Edge(str(data["delimiter"]), int(data["nth"]), data["inside"], data["optional"])
    if not edge.delimiter:
        raise ValueError("a cut has no delimiter")
    return edge


def _selector(element: Element) -> str:
    return element.tag + "".join(names_of(element)[:1])


def _without(element: Element, selectors: tuple[str, ...]) -> str:
    tags = {re.split(r"[.#]", selector)[0] for selector in selectors}
    omitted = (child for child in element.iterdescendants(*tags) if _selector(child) in selectors)
    return Flow([element], frozenset(omitted)).text


def learn_cut(occurrences: Sequence[Occurrence], form: Form) -> tuple[Cut, list[Occurrence]]:
    """The plainest cut that gives the most labels, and the occurrences that it is right for."""
    if separated := _learn_separated(occurrences, form):
        return separated, [o for o in occurrences if _gives(separated, o, form)]
    best, best_score = Cut(), (-1, -1)
    for cut in _proposals(occurrences, form):
        values = [(cut.value(o.place, form), o.label) for o in occurrences]
        exact = sum(v is not None and _is_exact(v, label) for v, label in values)
        close = sum(v is not None and same_value(v, label) for v, label in values)
        if (close, exact) > best_score:
            best, best_score = cut, (close, exact)
            if exact == len(occurrences):
                break
    best = _with_convention(best, occurrences, form)
    return best, [o for o in occurrences if _gives(best, o, form)]


def _is_exact(value: Scalar, label: Scalar) -> bool:
    if isinstance(value, str) and isinstance(label, str):
        return fold(value) == fold(label)
    return value_key(value) == value_key(label)


def _gives(cut: Cut, occurrence: Occurrence, form: Form) -> bool:
    return any(same_value(v, occurrence.label) for v in cut.values(occurrence.place, form))


def _learn_separated(occurrences: Sequence[Occurrence], form: Form) -> Cut | None:
    """A cut for values that share a place, such as `red, green, blue`."""
    spans: dict[Place, list[tuple[int, int]]] = {}
    for occurrence in occurrences:
        if occurrence.span:
            insort(spans.setdefault(occurrence.place, []), occurrence.span)
    gaps = Counter(p.text[a[1] : b[0]] for p, own in spans.items() for a, b in pairwise(own))
    gap = next((gap for gap, _ in gaps.most_common(1)), "")
    if not gap or "\n" in gap or any(map(str.isalnum, gap)) or gaps[gap] < len(occurrences) / 3:
        return None
    runs = [
        Occurrence(place, (own[0][0], own[-1][1]), place.text[own[0][0] : own[-1][1]], 0)
        for place, own in spans.items()
    ]
    return replace(learn_cut(runs, "text")[0], separator=gap)


def _with_convention(cut: Cut, occurrences: Sequence[Occurrence], form: Form) -> Cut:
    """Keep a convention only if the labels rule out the others."""
    counts = Counter(
        {
            convention: sum(
                _gives(replace(cut, convention=convention), o, form) for o in occurrences
            )
            for convention in forms.CONVENTIONS.get(form, ())
        }
    ).most_common()
    leaders = [convention for convention, count in counts if count == counts[0][1]]
    if len(leaders) == len(counts) or (len(leaders) > 1 and leaders[-1] != "YMD"):
        return replace(cut, convention="")
    return replace(cut, convention=leaders[0])


def _proposals(occurrences: Sequence[Occurrence], form: Form) -> Iterator[Cut]:
    """Cuts in order of preference, taken from a few of the occurrences."""
    if form in forms.CONVENTIONS:
        for edge in [None, *_edges(occurrences, at_start=True)]:
            yield from (Cut(start=edge, convention=c) for c in forms.CONVENTIONS[form])
        return
    yield Cut()
    if omit := _strays(occurrences):
        yield Cut(omit=omit)
    if any(o.span and _ENUMERATOR.fullmatch(o.place.text, 0, o.span[0]) for o in occurrences[1:]):
        yield Cut(enumerated=True)
    spanned = [o for o in occurrences if o.span]
    for start in _best_edges(spanned, at_start=True):
        for end in _best_edges(spanned, at_start=False):
            yield Cut(start=start, end=end)


def _strays(occurrences: Sequence[Occurrence]) -> tuple[str, ...]:
    """Selectors of the elements inside these places whose text the labels leave out."""
    left_out: set[str] = set()
    kept: set[str] = set()
    for occurrence in occurrences:
        if occurrence.place.kind != ELEMENT:
            return ()
        flow, label = Flow([occurrence.place.element]), fold(str(occurrence.label))
        pending = list(occurrence.place.element)
        for element in islice(pending, 2000):
            if element not in flow.spans:
                continue
            inside = range(*(flow.node_at(at) for at in flow.spans[element]))
            texts = [flow.node_text(node) for node in (*inside, inside.stop)]
            if fold(max(texts, key=len)) in label:
                kept.add(_selector(element))
                pending += element
            else:
                left_out.add(_selector(element))
    return tuple(sorted(left_out - kept))


def _best_edges(occurrences: Sequence[Occurrence], at_start: bool) -> list[Edge | None]:
    """The two edges that hit this end of the most occurrences."""

    def hits(edge: Edge | None) -> int:
        return sum(_hits(edge, occurrence, at_start) for occurrence in occurrences)

    edges: list[Edge | None] = [None, *_edges(occurrences, at_start)]
    edges += [replace(edge, optional=True) for edge in edges if edge]
    return sorted(edges, key=hits, reverse=True)[:2]


def _hits(edge: Edge | None, occurrence: Occurrence, at_start: bool) -> bool:
    start, end = occurrence.span or (0, 0)
    text = occurrence.place.text
    if at_start:
        cut = Cut(start=edge).text(occurrence.place)
        return cut == text[start:]
    rest = Place(occurrence.place.view, occurrence.place.element, ELEMENT, text=text[start:])
    return Cut(end=edge).text(rest) == text[start:end]


def _edges(occurrences: Sequence[Occurrence], at_start: bool) -> list[Edge]:
    several = len({value_key(o.label) for o in occurrences}) > 1
    found: dict[Edge, None] = {}
    cut = (o for o in occurrences if o.span and (o.span[0] or o.span[1] < len(o.place.text)))
    for occurrence in islice(cut, 4):
        found |= dict.fromkeys(_edges_of(occurrence, at_start, several))
    return list(found)


def _edges_of(occurrence: Occurrence, at_start: bool, several: bool) -> Iterator[Edge]:
    """Every way to name one end of one occurrence, those most likely to last first."""
    start, end = occurrence.span or (0, 0)
    text = occurrence.place.text
    if not at_start:
        text, start, end = text[start:], 0, end - start
    at = start if at_start else end
    outside = text[:start] if at_start else text[end:]
    if outside.strip() and not any(map(str.isalnum, outside)):
        yield Edge(outside.strip(), 0)
    words, marks = _delimiters(outside, at_start)
    # Words that stay the same around different values, or end in a colon, are the site's own.
    trusted = [w for w in words if several or w.rstrip().endswith((":", "："))]
    choices = [(d, False) for d in (*trusted, *marks)]
    choices += [(NUMBER, True), *((word, False) for word in words), (NUMBER, False), (" ", False)]
    for delimiter, inside in choices:
        spans = list(islice(_spans_of(delimiter, text), 200))
        side = 0 if inside == at_start else 1
        for index, span in enumerate(spans):
            if not text[min(span[side], at) : max(span[side], at)].strip():
                counts = [index + 1, index - len(spans)]
                # What follows a value is more often fixed than the value is free of the mark.
                if not at_start and delimiter.strip() in ("-", "|", "–", "—"):
                    counts.reverse()
                yield from (Edge(delimiter, n, inside) for n in counts if abs(n) <= MAX_REPEATS)
                break


def _delimiters(outside: str, at_start: bool) -> tuple[list[str], list[str]]:
    """The words next to a value, longest first, and the mark or line break that touches it."""
    near = outside[-60:] if at_start else outside[:60]
    line = near.rpartition("\n")[2] if at_start else near.partition("\n")[0]
    marks = ["\n"] if line != near and not line.strip() else []
    if marks and at_start:
        line = near.rstrip().rpartition("\n")[2]
    spans = token_spans(line)
    if not spans:
        return [], marks
    if at_start:
        pieces = [line[start:].rstrip() for start, _ in spans[-3:]]
    else:
        pieces = [line[:end].lstrip() for _, end in reversed(spans[:3])]
    if not pieces[-1].isalnum() and not marks:
        spaced = f" {pieces[-1]} "
        marks = [spaced if spaced in (line[-3:] if at_start else line[:3]) else pieces[-1]]
    words = [p for p in pieces if any(map(str.isalpha, p)) and not any(map(str.isdigit, p))]
    return words, marks
