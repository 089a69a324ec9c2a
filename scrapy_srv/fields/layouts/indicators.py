"""Finding what shows a choice, whose label is the user's word and so is on no page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, cast

from scrapy_srv.fields.layouts.cues import Cue, own_families, values_of
from scrapy_srv.fields.layouts.places import DATA, ELEMENT, JSON, Place, View
from scrapy_srv.fields.layouts.surroundings import is_labelled
from scrapy_srv.page import Element
from scrapy_srv.page.names import attributes_of, is_generated, name_words
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.values.base import Notation, Scalar
from scrapy_srv.values.choices import Choice, truth
from scrapy_srv.values.forms import FORMS

MAX_TEXT = 80
MAX_PLACES = 20_000

_IDENTIFYING = ("name", "role", "json_branch", "entry_name")
_LINKS = frozenset({"href", "src", "srcset", "style", "d"})
_WORD = re.compile(r"[^\W\d]")
_MARGINS = frozenset({"aside", "footer", "nav"})


class Scope(NamedTuple):
    """The places of one page or record, and its label."""

    places: list[Place]
    label: Scalar | None


class Indicator(NamedTuple):
    """Like places whose texts tell the labels apart. Where there is none, it is `otherwise`.

    It is `named` if it has a word of the field's name, or of a label.
    """

    cue: Cue
    places: list[Place]
    notation: Notation
    otherwise: Scalar | None
    named: bool
    states: int


def places_in(view: View, elements: Iterable[Element]) -> Iterator[Place]:
    """The short texts and the attributes of some elements."""
    flow = view.page.flow
    for element in islice(elements, MAX_PLACES):
        if view.trail(element).is_hidden or element.tag in ("script", "style", "title"):
            continue
        start, end = flow.spans.get(element, (0, 0))
        if 0 < end - start <= MAX_TEXT and "\n" not in flow.text[start:end]:
            yield from view.places([element], ELEMENT)
        for name, value in attributes_of(element):
            is_term = "schema.org/" in value
            if (name not in _LINKS or is_term or element.tag == "img") and name.replace(
                "-", ""
            ).isalnum():
                own = view.places([element], f"@{name}")
                yield from (p for p in own if name == "class" or len(p.text) <= MAX_TEXT)


def page_places(view: View) -> list[Place]:
    page = view.page
    data = (value for value in page.data.values() if len(value.raw) <= MAX_TEXT)
    return [
        *places_in(view, page.iter()),
        *map(view.json_place, range(min(len(page.json_values), MAX_PLACES))),
        *view.data_places(islice(data, MAX_PLACES)),
    ]


def find_indicators(scopes: Sequence[Scope], spec: FieldSpec) -> list[Indicator]:
    """Every indicator that gives the labels, the likeliest first."""
    firsts: dict[tuple[str, Cue], dict[int, Place]] = defaultdict(dict)
    for number, scope in enumerate(scopes):
        for place in scope.places:
            for cue in _identities(place):
                firsts[place.kind, cue].setdefault(number, place)
    tried = (_indicator(cue, places, scopes, spec) for (_, cue), places in firsts.items())
    found = sorted(filter(None, tried), key=_preference)
    if len(labels := {scope.label for scope in scopes}) > 1:
        return found
    # With one label alone, whatever the pages have would do: it must be named, or be the label.
    literal = [own for own in found if {own.places[0].text.title()} == {*map(str, labels)}]
    is_alone = len({own.places[0] for own in literal}) == 1
    return [own for own in found if own.named] or literal * is_alone


def _identities(place: Place) -> Iterator[Cue]:
    """Each cue by which a place could be known on other pages."""
    families = own_families(place.kind)
    for name in filter(families.__contains__, _IDENTIFYING):
        values = values_of(place, families[name])
        yield from (Cue(name, own) for own in values if name != "name" or not is_generated(own[1:]))
    if place.kind == DATA:
        yield from (Cue("last_keys", own) for own in values_of(place, families["last_keys"])[-1:])
    elif place.kind != JSON:
        if place.kind == ELEMENT and is_labelled(place):
            yield from (Cue("label", own) for own in values_of(place, families["label"]))
        if not place.trail.names:
            yield from (Cue("parent", own) for own in values_of(place, families["parent"])[:1])
            yield Cue("path", place.trail.path)


def _indicator(
    cue: Cue, found: dict[int, Place], scopes: Sequence[Scope], spec: FieldSpec
) -> Indicator | None:
    form = cast("Choice", FORMS[spec.form])
    lacking = {scope.label for number, scope in enumerate(scopes) if number not in found}
    shown = [(place, scopes[number].label) for number, place in found.items()]
    taught = [(place, label) for place, label in shown if label is not None]
    if len(lacking) > 1 or not taught or not lacking.isdisjoint(label for _, label in taught):
        return None
    places, labels = zip(*taught, strict=True)
    notation = form.meanings([own.text for own in places], labels, places[0].kind == "@class")
    if any(form.read(place.excerpt(place.text), notation) != label for place, label in shown):
        return None
    meant = [phrase for phrase, value in notation.choices if value is not None]
    said = "".join(name_words(" ".join([cue.value[-100:], places[0].kind[1:], *meant])))
    words = name_words(" ".join([spec.name, *(own for own in labels if isinstance(own, str))]))
    named = any(word[:6] in said for word in words if len(word) > 2)
    states = len({*meant} - {own for own in meant if truth(own) is not None}) or 1
    otherwise = next(iter(lacking), None)
    return Indicator(cue, list(places), notation, otherwise, named, states)


def _preference(indicator: Indicator) -> tuple[object, ...]:
    """A named one first. Then one that is no margin, title or figure, and repeats itself."""
    place = indicator.places[0]
    is_aside = not place.in_json and not _MARGINS.isdisjoint(place.trail.path.split("/"))
    has_headline = place.kind == ELEMENT and next(place.element.iter("h1"), None) is not None
    is_title = has_headline or place.text in place.view.page.title
    texts = (own.text for own in indicator.places if own.kind != "@class")
    is_figure = any(not _WORD.search(text) and truth(text) is None for text in texts)
    values = len({value for _, value in indicator.notation.choices} - {None})
    return (
        not indicator.named,
        is_aside or is_title or is_figure,
        min(len({own.text for own in indicator.places}), indicator.states) > values,
        indicator.otherwise is not None,
        indicator.cue.family in ("path", "parent"),
        (JSON, ELEMENT, "@class", place.kind).index(place.kind),
        indicator.states,
        len(place.text),
    )
