"""Learning the cut that turns some places' texts into their labels."""

from bisect import insort
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from msgspec.structs import replace

from scrapy_srv.fields.layouts.cuts import ENUMERATOR, MAX_REPEATS, NUMBER, Cut, Edge, spans_of
from scrapy_srv.fields.layouts.locating import Occurrence
from scrapy_srv.fields.layouts.places import ELEMENT, TEXT, URL, Place
from scrapy_srv.fields.layouts.surroundings import COLONS
from scrapy_srv.page import Flow
from scrapy_srv.page.names import selector_of
from scrapy_srv.page.tokens import token_spans
from scrapy_srv.values.base import UNTAUGHT
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.matching import fold, same_value, value_key
from scrapy_srv.values.text import conjunctions

_DASHES = ("-", "|", "–", "—")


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
    joints = conjunctions(occurrences[0].place.view.page.language) if occurrences else ()
    joined = sum(gaps.pop(joint, 0) for joint in joints)
    gap = next((gap for gap, _ in gaps.most_common(1)), ", " * bool(joined))
    if not gap or "\n" in gap or any(map(str.isalnum, gap)):
        return None
    if gaps[gap] + joined < len(occurrences) / 3:
        return None
    runs = [
        Occurrence(place, (own[0][0], own[-1][1]), place.text[own[0][0] : own[-1][1]], 0)
        for place, own in spans.items()
    ]
    labels = [str(occurrence.label) for occurrence in occurrences]
    is_inside = any(joint in label for label in labels for joint in joints)
    words = 0 if is_inside else min(2, *(len(label.split()) for label in labels))
    return replace(learn_cut(runs, "text")[0], separator=gap, entry_words=words, notation=UNTAUGHT)


def _with_convention(cut: Cut, occurrences: Sequence[Occurrence], form: Form) -> Cut:
    """Keep a convention only if the labels rule out the others."""

    def written(convention: str) -> Cut:
        return replace(cut, notation=replace(cut.notation, convention=convention))

    if not FORMS[form].conventions:
        return cut
    counts = Counter(
        {
            convention: sum(_gives(written(convention), o, form) for o in occurrences)
            for convention in FORMS[form].conventions
        }
    ).most_common()
    leaders = [convention for convention, count in counts if count == counts[0][1]]
    is_open = len(leaders) == len(counts) or (len(leaders) > 1 and leaders[-1] != "YMD")
    return written("" if is_open else leaders[0])


def _proposals(occurrences: Sequence[Occurrence], form: Form) -> Iterator[Cut]:
    """Each cut in each of the notations that the form finds for its texts."""
    labels = [occurrence.label for occurrence in occurrences]
    for cut in (_typed_cuts if FORMS[form].typed else _text_cuts)(occurrences):
        excerpts = [o.place.excerpt(cut.text(o.place, form)) for o in occurrences]
        for notation in FORMS[form].notations(excerpts, labels):
            yield replace(cut, notation=notation)
            if notation.unit and not notation.former:
                yield replace(cut, notation=replace(notation, former=True))


def _text_cuts(occurrences: Sequence[Occurrence]) -> Iterator[Cut]:
    """Cuts in order of preference, taken from a few of the occurrences."""
    yield Cut()
    if omit := _strays(occurrences):
        yield Cut(omit=omit)
    if any(o.span and ENUMERATOR.fullmatch(o.place.text, 0, o.span[0]) for o in occurrences[1:]):
        yield Cut(enumerated=True)
    spanned = [o for o in occurrences if o.span]
    for start in _best_edges(spanned, at_start=True):
        for end in _best_edges(spanned, at_start=False):
            yield Cut(start=start, end=end)


def _typed_cuts(occurrences: Sequence[Occurrence]) -> Iterator[Cut]:
    """A number or date ends by itself."""
    edges: list[Edge | None] = [*_edges(occurrences, at_start=True)]
    in_slug = any(o.place.kind == URL and o.span and o.span[0] for o in occurrences)
    edges.insert(len(edges) if in_slug else 0, None)
    return (Cut(start=edge) for edge in edges)


def _strays(occurrences: Sequence[Occurrence]) -> tuple[str, ...]:
    """Selectors of the elements inside these places whose text the labels leave out."""
    left_out: set[str] = set()
    kept: set[str] = set()
    for occurrence in occurrences:
        if occurrence.place.kind != ELEMENT:
            return ()
        flow, label = (
            Flow([occurrence.place.element], reveals=occurrence.place.view.page.reveals),
            fold(str(occurrence.label)),
        )
        pending = list(occurrence.place.element)
        for element in islice(pending, 2000):
            if element not in flow.spans:
                continue
            inside = range(*(flow.node_at(at) for at in flow.spans[element]))
            texts = [flow.node_text(node) for node in (*inside, inside.stop)]
            if fold(max(texts, key=len)) in label:
                kept.add(selector_of(element))
                pending += element
            else:
                left_out.add(selector_of(element))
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
    rest = Place(occurrence.place.view, occurrence.place.element, TEXT, text=text[start:])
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
    in_url = occurrence.place.kind == URL
    outside = text[:start] if at_start else text[end:]
    if outside.strip() and not any(map(str.isalnum, outside)):
        yield Edge(outside.strip(), 0)
    words, marks = _delimiters(outside, at_start)
    # Words that stay the same around different values, or end in a colon, are the site's own.
    trusted = [w for w in words if several or w.rstrip().endswith(COLONS)]
    choices = [(d, False) for d in (*trusted, *marks)]
    choices += [(NUMBER, True), *((word, False) for word in words), (NUMBER, False), (" ", False)]
    for delimiter, inside in choices:
        spans = list(islice(spans_of(delimiter, text), 200))
        side = 0 if inside == at_start else 1
        for index, span in enumerate(spans):
            if not text[min(span[side], at) : max(span[side], at)].strip():
                counts = [index + 1, index - len(spans)]
                # What follows a value is more often fixed than the value is free of the mark.
                from_right = not at_start and (end > 25 or delimiter.strip() in _DASHES)
                # A slug's words vary in number, so count from its other end.
                if _letters(text[at:]) < _letters(text[:at]) if in_url else from_right:
                    counts.reverse()
                yield from (Edge(delimiter, n, inside) for n in counts if abs(n) <= MAX_REPEATS)
                break


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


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
