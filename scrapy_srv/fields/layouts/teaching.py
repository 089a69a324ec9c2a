"""Learning one site's layout from its lessons, and measuring it on those not yet used."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

from scrapy_srv.fields.layouts.alignment import Taught
from scrapy_srv.fields.layouts.layout import Layout, Template
from scrapy_srv.fields.layouts.lists import ListRule
from scrapy_srv.fields.layouts.locating import Finder
from scrapy_srv.fields.layouts.locator import Locator
from scrapy_srv.fields.layouts.places import HEAD_TAGS, View
from scrapy_srv.fields.layouts.records import RecordsRule, TaughtRecords
from scrapy_srv.fields.layouts.rules import Rule
from scrapy_srv.fields.layouts.singles import SingleRule
from scrapy_srv.fields.matching import same_value, value_key
from scrapy_srv.fields.spec import FieldSpec, Lesson, as_list
from scrapy_srv.page import Element
from scrapy_srv.page.names import names_of

FIRST_PAGES = 6
"""A field's rule is learned from this many pages. The others test it, and join if it fails."""

MAX_PAGES = 30
MAX_TESTED = 120
MAX_LANDMARKS = 40


class _Sheet:
    """A lesson, parsed when it is first needed."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self._taught: dict[str, Any] = {}

    @cached_property
    def view(self) -> View:
        return View(self.lesson.parse())

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.view)

    def taught(self, spec: FieldSpec) -> Any:
        if spec.name not in self._taught:
            labels, positions = self.lesson.values(spec.name), self.lesson.positions_of(spec.name)
            build = self._records if spec.shape == "records" else self._values
            self._taught[spec.name] = build(spec, labels, positions)
        return self._taught[spec.name]

    def _values(self, spec: FieldSpec, labels: list[Any], positions: list[Any]) -> Taught:
        page = self.view.page
        holders = (page.element_at(at) if isinstance(at, str) else None for at in positions)
        pairs = zip(labels, holders, strict=True)
        return Taught(self.view, labels, [self.finder.find(v, spec.form, at) for v, at in pairs])

    def _records(self, spec: FieldSpec, records: list[Any], positions: list[Any]) -> TaughtRecords:
        parts = {}
        for name, part in spec.parts.items():
            having = [
                (r, at) for r, at in zip(records, positions, strict=True) if r.get(name) is not None
            ]
            places = [at.get(name) if isinstance(at, dict) else None for _, at in having]
            parts[name] = self._values(part, [record[name] for record, _ in having], places)
        return TaughtRecords(self.view, records, parts)

    def is_answered(self, rule: Rule) -> bool:
        """Whether a rule gives this page's label, or the label is not there to be found."""
        answer = rule.find(self.view).answer
        value = answer.value if answer.confidence >= 0.5 else None
        given, wanted = _leaves(value), _leaves(self.lesson.labels[rule.spec.name])
        if len(given) == len(wanted) and all(map(same_value, given, wanted)):
            return True
        shared = (Counter(map(value_key, given)) & Counter(map(value_key, wanted))).total()
        if 2 * shared >= 0.9 * (len(given) + len(wanted)):
            return True
        taught = self.taught(rule.spec)
        return isinstance(taught, Taught) and bool(taught.labels) and not any(taught.occurrences)


def _leaves(value: Any) -> list[Any]:
    values = as_list(value)
    parts = (p for v in values for p in ([v[k] for k in sorted(v)] if isinstance(v, dict) else [v]))
    return [part for part in parts if part is not None]


class Course(NamedTuple):
    """A layout, and each field's share of right answers on pages that it was not learned from."""

    layout: Layout
    accuracy: dict[str, float]


def teach(specs: dict[str, FieldSpec], lessons: Sequence[Lesson], *, wary: bool = False) -> Course:
    """`wary` keeps more pages for testing, for when a ranker can take over a field."""
    sheets = [_Sheet(lesson) for lesson in lessons]
    rules: dict[str, Rule] = {}
    accuracy = {}
    for name, spec in specs.items():
        labelled = _spread([sheet for sheet in sheets if name in sheet.lesson.labels])
        if any(sheet.lesson.values(name) for sheet in labelled):
            rule, tested = _teach_field(spec, labelled, FIRST_PAGES // 2 if wary else FIRST_PAGES)
            if rule.locators:
                rules[name] = rule
            if tested is not None:
                accuracy[name] = tested
    _prefer_shared_subject(rules)
    used = [sheet for sheet in sheets if "finder" in vars(sheet)]
    return Course(Layout(rules, _templates(rules, used)), accuracy)


def _prefer_shared_subject(rules: dict[str, Rule]) -> None:
    """Trust most the places that describe the same JSON-LD thing as the other fields do.

    A page's heading, its `Article` and its `Product` may all have the taught name. If the price
    and the SKU come from the `Product`, then so should the name.
    """
    subjects = {name: set(map(_subject, rule.locators)) - {""} for name, rule in rules.items()}
    counts = Counter(subject for own in subjects.values() for subject in sorted(own))
    for subject, count in counts.most_common(1):
        for name, rule in rules.items():
            if count > 1 and isinstance(rule, SingleRule) and subject in subjects[name]:
                rule.prefer([_subject(locator) == subject for locator in rule.locators])


def _subject(locator: Locator) -> str:
    return locator.subject if locator.cut.is_whole and not locator.is_generic else ""


def _spread(sheets: list[_Sheet]) -> list[_Sheet]:
    """A sample from the whole of a long list, in an order whose every start is spread too."""
    if len(sheets) <= FIRST_PAGES:
        return sheets
    order = sorted(range(len(sheets)), key=lambda index: (index * 0.6180339887) % 1)
    return [sheets[index] for index in order[:MAX_TESTED]]


def _teach_field(spec: FieldSpec, sheets: list[_Sheet], first: int) -> tuple[Rule, float | None]:
    present = [sheet for sheet in sheets if sheet.lesson.values(spec.name)]
    absent = [sheet for sheet in sheets if not sheet.lesson.values(spec.name)]
    used = present[:first] + absent[:3]
    rule = _learn(spec, used)
    untaught = [sheet for sheet in sheets if sheet not in used]
    failed = [sheet for sheet in untaught if not sheet.is_answered(rule)]
    oddities = 0
    while failed and len(used) < MAX_PAGES:
        added, others = failed[:4], failed[4:]
        better = _learn(spec, used + added)
        still = [sheet for sheet in sheets if not sheet.is_answered(better)]
        if len(still) >= len(failed) + sum(not sheet.is_answered(rule) for sheet in used):
            break
        rule, used = better, used + added
        failed = [sheet for sheet in still if sheet not in used]
        # Rules that mend only the pages they were learned from show that there is no template.
        if sum(sheet not in still for sheet in others) <= 0.2 * len(others):
            oddities += len(added)
            if len(failed) > 8:
                break
    # One failure in two tests is not yet proof that the rule is bad.
    return rule, 1 - (len(failed) + oddities) / (len(untaught) + 4) if untaught else None


def _learn(spec: FieldSpec, sheets: list[_Sheet]) -> Rule:
    pages = [sheet.taught(spec) for sheet in sheets]
    if spec.shape == "records":
        return RecordsRule.learn(spec, pages)
    return (SingleRule if spec.shape == "one" else ListRule).learn(spec, pages)


def _templates(rules: dict[str, Rule], sheets: list[_Sheet]) -> list[Template]:
    """Pages with the same fields and mostly the same landmarks are one template."""
    groups: list[tuple[tuple[str, ...], list[Counter[str]]]] = []
    for sheet in sheets:
        findings = {n: rule.find(sheet.view) for n, rule in rules.items() if sheet.lesson.values(n)}
        fields = tuple(
            name
            for name, finding in findings.items()
            if finding.answer.value is not None and finding.answer.confidence
        )
        if not fields:
            continue
        elements = (_leaves(findings[name].answer.elements) for name in fields)
        names = Counter(name for own in elements for e in own[:1] for name in _names_around(e))
        for known, pages in groups:
            if known == fields and 2 * len(names.keys() & pages[0].keys()) >= len(names):
                pages.append(names)
                break
        else:
            groups.append((fields, [names]))
    return [Template(fields, _steady(pages)) for fields, pages in groups]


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
