"""Learning one site's layout from its examples, and measuring it on those not yet used."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

from scrapy_srv.fields.layouts.alignment import PageLabels
from scrapy_srv.fields.layouts.choices import ChoiceRule, PageChoice
from scrapy_srv.fields.layouts.hypotheses import learn_single
from scrapy_srv.fields.layouts.layout import FieldRule, Layout, LayoutTemplate
from scrapy_srv.fields.layouts.lists import ListRule, mark_continuations
from scrapy_srv.fields.layouts.locating import Finder
from scrapy_srv.fields.layouts.places import HEAD_TAGS, Place, View
from scrapy_srv.fields.layouts.record_learning import PageRecords, learn_records
from scrapy_srv.fields.layouts.voting import shipped_weights
from scrapy_srv.page import Element, Page
from scrapy_srv.page.names import names_of
from scrapy_srv.schema.spec import Example, FieldSpec, as_list
from scrapy_srv.values.forms import form_of
from scrapy_srv.values.matching import same_value, value_key

FIRST_PAGES = 6
"""A field's rule is learned from this many pages. The others test it, and join if it fails."""

MAX_PAGES = 30
MAX_TESTED = 120
MAX_LANDMARKS = 40


class ParsedExample:
    """An example, parsed when it is first needed."""

    def __init__(self, example: Example, page: Page | None = None) -> None:
        self.example, self._page = example, page
        self.is_used = False
        self.finders: dict[bool, Finder] = {}
        self._taught: dict[str, Any] = {}
        self._places: dict[str, list[Place]] = {}

    @cached_property
    def view(self) -> View:
        return View(self._page or self.example.parse())

    def finder(self, spec: FieldSpec) -> Finder:
        if spec.hidden not in self.finders:
            self.finders[spec.hidden] = Finder(self.view.of_field(spec))
        return self.finders[spec.hidden]

    def taught(self, spec: FieldSpec) -> Any:
        if spec.name not in self._taught:
            labels, positions = self.example.values(spec.name), self.example.positions_of(spec.name)
            build = self._records if spec.shape == "records" else self._values
            taught = self._taught[spec.name] = build(spec, labels, positions)
            if isinstance(taught, PageRecords):
                taught.mark_continuations(spec)
            elif spec.shape == "many":
                mark_continuations(taught, spec)
        return self._taught[spec.name]

    def _values(self, spec: FieldSpec, labels: list[Any], positions: list[Any]) -> PageLabels:
        finder, page = self.finder(spec), self.view.page
        holders = (page.element_at(at) if isinstance(at, str) else None for at in positions)
        pairs = zip(labels, holders, strict=True)
        found = [[] if spec.is_choice else finder.find(v, spec.form, at) for v, at in pairs]
        return PageLabels(finder.view, labels, found, company=partial(self._company, spec))

    def _company(self, spec: FieldSpec) -> list[list[Place]]:
        for name in self.example.labels.keys() - self._places.keys() - {spec.name}:
            labels = _leaves(self.example.labels[name])[:1]
            forms = ((own, form_of(own)) for own in labels if not isinstance(own, bool))
            found = (self.finder(spec).find(*own) for own in forms)
            self._places[name] = [occurrence.place for own in found for occurrence in own]
        return [own for name, own in self._places.items() if name != spec.name and own]

    def _records(self, spec: FieldSpec, records: list[Any], positions: list[Any]) -> PageRecords:
        parts = {}
        for name, part in spec.parts.items():
            having = [
                (r, at) for r, at in zip(records, positions, strict=True) if r.get(name) is not None
            ]
            places = [at.get(name) if isinstance(at, dict) else None for _, at in having]
            parts[name] = self._values(
                replace(part, hidden=spec.hidden), [record[name] for record, _ in having], places
            )
        return PageRecords(self.view.of_field(spec), records, parts)

    def goes_on(self, spec: FieldSpec) -> bool:
        """Whether a field's labels are only the first few of its values."""
        if spec.shape == "one":
            return False
        taught = self.taught(spec)
        parts = taught.parts.values() if isinstance(taught, PageRecords) else [taught]
        return any(part.continuations for part in parts)

    def completed(self, rules: dict[str, FieldRule]) -> Example:
        """The example with all the values of each list whose first few are labelled."""
        labels = dict(self.example.labels)
        for name, rule in rules.items():
            if name in self._taught and self.goes_on(rule.spec):
                found = as_list(rule.find(self.view.of_field(rule.spec)).answer.value)
                labels[name] = labels[name] + found[len(labels[name]) :]
        return replace(self.example, labels=labels)

    def is_answered(self, rule: FieldRule) -> bool:
        """Whether a rule gives this page's label, or the label is not there to be found."""
        answer = rule.find(self.view.of_field(rule.spec)).answer
        value = answer.value if answer.confidence >= 0.5 else None
        labels = self.example.values(rule.spec.name)
        if labels and len(as_list(value)) > len(labels) and self.goes_on(rule.spec):
            value = as_list(value)[: len(labels)]
        if gives(value, labels):
            return True
        taught = None if rule.spec.is_choice else self.taught(rule.spec)
        return (
            isinstance(taught, PageLabels) and bool(taught.labels) and not any(taught.occurrences)
        )


def gives(value: Any, label: Any) -> bool:
    """Whether a value is the label or, of a list, nearly all of it."""
    given, wanted = _leaves(value), _leaves(label)
    if len(given) == len(wanted) and all(map(same_value, given, wanted)):
        return True
    shared = (Counter(map(value_key, given)) & Counter(map(value_key, wanted))).total()
    return 2 * shared >= 0.9 * (len(given) + len(wanted))


def _leaves(value: Any) -> list[Any]:
    values = as_list(value)
    parts = (p for v in values for p in ([v[k] for k in sorted(v)] if isinstance(v, dict) else [v]))
    return [part for part in parts if part is not None]


class FittedLayout(NamedTuple):
    """A layout, and each field's share of right answers on pages that it was not learned from.

    In the `examples`, a list whose first few values were labelled has them all.
    """

    layout: Layout
    accuracy: dict[str, float]
    examples: list[Example]


def teach(
    specs: dict[str, FieldSpec], examples: Sequence[Example], *, wary: bool = False
) -> FittedLayout:
    """`wary` keeps more pages for testing, for when a ranker can take over a field."""
    parsed_pages = [ParsedExample(example) for example in examples]
    rules: dict[str, FieldRule] = {}
    accuracy = {}
    for name, spec in specs.items():
        spec = replace(spec, hidden=any(name in example.hidden for example in examples))
        labelled = _spread([parsed for parsed in parsed_pages if name in parsed.example.labels])
        if any(parsed.example.values(name) for parsed in labelled):
            rule, tested = _teach_field(spec, labelled, FIRST_PAGES // 2 if wary else FIRST_PAGES)
            if rule.locators:
                rules[name] = rule
            if tested is not None:
                accuracy[name] = tested
    examples = [parsed.completed(rules) for parsed in parsed_pages]
    return FittedLayout(layout_of(rules, parsed_pages), accuracy, examples)


def layout_of(rules: dict[str, FieldRule], parsed_pages: list[ParsedExample]) -> Layout:
    return Layout(rules, _templates(rules, [own for own in parsed_pages if own.is_used]))


def _spread(parsed_pages: list[ParsedExample]) -> list[ParsedExample]:
    """A sample from the whole of a long list, in an order whose every start is spread too."""
    if len(parsed_pages) <= FIRST_PAGES:
        return parsed_pages
    order = sorted(range(len(parsed_pages)), key=lambda index: (index * 0.6180339887) % 1)
    return [parsed_pages[index] for index in order[:MAX_TESTED]]


def _teach_field(
    spec: FieldSpec, parsed_pages: list[ParsedExample], first: int
) -> tuple[FieldRule, float | None]:
    present = [parsed for parsed in parsed_pages if parsed.example.values(spec.name)]
    absent = [parsed for parsed in parsed_pages if not parsed.example.values(spec.name)]
    used = present[:first] + absent[:3]
    rule = learn_rule(spec, used)
    untaught = [parsed for parsed in parsed_pages if parsed not in used]
    failed = [parsed for parsed in untaught if not parsed.is_answered(rule)]
    oddities = 0
    while failed and len(used) < MAX_PAGES:
        added, others = failed[:4], failed[4:]
        better = learn_rule(spec, used + added)
        still = [parsed for parsed in parsed_pages if not parsed.is_answered(better)]
        if len(still) >= len(failed) + sum(not parsed.is_answered(rule) for parsed in used):
            break
        rule, used = better, used + added
        failed = [parsed for parsed in still if parsed not in used]
        # Rules that mend only the pages they were learned from show that there is no template.
        if sum(parsed not in still for parsed in others) <= 0.2 * len(others):
            oddities += len(added)
            if len(failed) > 8:
                break
    # One failure in two tests is not yet proof that the rule is bad.
    return rule, 1 - (len(failed) + oddities) / (len(untaught) + 4) if untaught else None


def learn_rule(spec: FieldSpec, parsed_pages: list[ParsedExample]) -> FieldRule:
    for parsed in parsed_pages:
        parsed.is_used = True
    if spec.is_choice and spec.shape == "one":
        choices = [PageChoice(own.view, own.example.labels[spec.name]) for own in parsed_pages]
        return ChoiceRule.learn(spec, choices)
    pages = [parsed.taught(spec) for parsed in parsed_pages]
    if spec.shape == "records":
        return learn_records(spec, pages)
    if spec.shape == "one":
        return learn_single(spec, pages, shipped_weights())
    return ListRule.learn(spec, pages)


def _templates(
    rules: dict[str, FieldRule], parsed_pages: list[ParsedExample]
) -> list[LayoutTemplate]:
    """Pages with the same fields and mostly the same landmarks are one template."""
    groups: list[tuple[tuple[str, ...], list[Counter[str]]]] = []
    for parsed in parsed_pages:
        findings = {
            n: rule.find(parsed.view.of_field(rule.spec))
            for n, rule in rules.items()
            if parsed.example.values(n)
        }
        fields = tuple(
            name
            for name, finding in findings.items()
            if finding.answer.value is not None and finding.answer.confidence
        )
        if not fields:
            continue
        elements = (_leaves(findings[name].answer.elements) for name in fields)
        firsts = (e for own in elements for e in own if isinstance(e, Element) and e is own[0])
        names = Counter(name for element in firsts for name in _names_around(element))
        for known, pages in groups:
            if known == fields and 2 * len(names.keys() & pages[0].keys()) >= len(names):
                pages.append(names)
                break
        else:
            groups.append((fields, [names]))
    return [LayoutTemplate(fields, _steady(pages)) for fields, pages in groups]


def _steady(pages: list[Counter[str]]) -> tuple[str, ...]:
    names = (name for name in pages[0] if fmean(name in page for page in pages) > 0.8)
    return tuple(sorted(islice(names, MAX_LANDMARKS)))


def _names_around(element: Element) -> list[str]:
    """The names in the smallest block of a dozen elements that holds this one, the page aside."""
    if element.tag in HEAD_TAGS:
        return []
    block = [element]
    for ancestor in islice(element.iterancestors(), 6):
        if len(block) >= 12 or ancestor.tag in ("body", "html"):
            break
        block = list(islice(ancestor.iter("*"), 30))
    return list(dict.fromkeys(name for inside in (element, *block) for name in names_of(inside)))
