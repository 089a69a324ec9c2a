"""A site's layout: a rule for each field, and the judgement that a page is of the taught kind."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple, Self, TypeAlias, cast

from scrapy_srv.fields.layouts.choices import ChoiceRule
from scrapy_srv.fields.layouts.cues import LABELS, is_passing
from scrapy_srv.fields.layouts.lists import ListRule
from scrapy_srv.fields.layouts.locator import MIN_SHARE
from scrapy_srv.fields.layouts.places import DATA, MARKUP, View
from scrapy_srv.fields.layouts.records import RecordsRule
from scrapy_srv.fields.layouts.rules import RuleMatch
from scrapy_srv.fields.layouts.singles import SingleRule
from scrapy_srv.schema.spec import Answer

FieldRule: TypeAlias = SingleRule | ChoiceRule | ListRule | RecordsRule

_FITS, _DOUBTFUL = 0.62, 0.38
_UNSEEN_FIELD_FIT = 0.7
_UNFAMILIAR = 0.2
_UNMARKED_TRUST = 0.85


class LayoutTemplate(NamedTuple):
    """Fields that taught pages had together, and the classes and ids around their values."""

    fields: tuple[str, ...]
    landmarks: tuple[str, ...]


class LayoutMatch(NamedTuple):
    """The rules' answers, as if the page were of the taught kind, and the chance that it is.

    On an `intact` page, a field that is not in its place is not on the page.
    """

    answers: dict[str, Answer]
    fit: float = 0.0
    intact: bool = False
    is_listing: bool = False

    def discounted(self, fit: float) -> dict[str, Answer]:
        notes: tuple[str, ...] = ()
        if self.is_listing:
            notes = ("the page repeats what the taught pages had once, so it is a listing",)
        elif self.fit < 1:
            notes = (
                "many of the taught cues are gone: the page is redesigned, or of another kind",
            )
        return {
            name: replace(
                own,
                confidence=own.confidence * fit,
                notes=own.notes + notes,
                final=self.intact or self.is_listing,
            )
            for name, own in self.answers.items()
        }


@dataclass
class Layout:
    rules: dict[str, FieldRule]
    templates: list[LayoutTemplate]

    def __post_init__(self) -> None:
        if not all(rule.locators and rule.spec.name == name for name, rule in self.rules.items()):
            raise ValueError("a rule is empty, or under another field's name")
        if not all(name in self.rules for own in self.templates for name in own.fields):
            raise ValueError("a template has a field without a rule")

    def read(self, view: View) -> LayoutMatch:
        findings = {name: rule.find(view.of_field(rule.spec)) for name, rule in self.rules.items()}
        for name in self._unmarked(view, findings):
            findings[name] = self._retry(view, name, findings[name])
        template, share, landmarks = max(
            ((template, *self._match(view, template, findings)) for template in self.templates),
            key=lambda match: (_fit(*match[1:]), match[1]),
            default=(LayoutTemplate(tuple(self.rules), ()), 1.0, 1.0),
        )
        # A field that this template was never seen with needs most of its own cues.
        answers = {
            name: finding.answer
            if name in template.fields or not 0 < finding.fit < _UNSEEN_FIELD_FIT
            else replace(finding.answer, confidence=finding.answer.confidence * finding.fit / 2)
            for name, finding in findings.items()
        }
        if _is_listing(findings.values()):
            return LayoutMatch(answers, is_listing=True)
        fit = _fit(share, landmarks)
        # With its landmarks in place the page is not redesigned, however many fields it lacks.
        intact = fit == 1 if landmarks is None else landmarks > 0.75
        # But lists are more often rebuilt than all left out, and a made-up class soon changes.
        lists = [name for name in template.fields if self.rules[name].spec.shape == "many"]
        lost = [self.rules[name].locators[0] for name in lists if not findings[name].fit]
        if lost and share <= 0.5 and len(lost) == len(lists):
            intact = False
        intact = intact and not any(is_passing(cue) for own in lost for cue in own.required)
        # A page that declares itself the taught kind of thing is one, whatever it looks like.
        is_declared = any(finding.is_declared for finding in findings.values())
        return LayoutMatch(answers, max(fit, 0.9 * is_declared), intact)

    def _unmarked(self, view: View, findings: dict[str, RuleMatch]) -> list[str]:
        """The fields whose marks are missing because the site has reworded or renamed them all.

        One missing label or class, on the other hand, means that its value is missing.
        """
        marks = {
            name: {cue.family for cue in rule.locators[0].marks}
            for name, rule in self.rules.items()
            if rule.spec.shape == "one" and not _is_optional(rule)
            if rule.locators[0].source == MARKUP
        }
        lost = [name for name, own in marks.items() if own and not findings[name].in_markup]
        if not lost:
            return []
        labelled = [name for name, own in marks.items() if own & LABELS]
        reworded = len(labelled) > 1 and not any(_has_label(findings[name]) for name in labelled)
        landmarks = [name for template in self.templates for name in template.landmarks]
        renamed = bool(landmarks) and fmean(name in view.names for name in landmarks) < 0.2
        return [name for name in lost if (reworded if name in labelled else renamed)]

    def _retry(self, view: View, name: str, before: RuleMatch) -> RuleMatch:
        rule = self.rules[name]
        found = cast("SingleRule | ChoiceRule", rule).find_unmarked(view.of_field(rule.spec))
        answer = replace(found.answer, confidence=found.answer.confidence * _UNMARKED_TRUST)
        is_better = answer.confidence > before.answer.confidence
        return (
            found._replace(answer=answer)
            if is_better
            else before._replace(fit=max(before.fit, found.fit))
        )

    def _match(
        self, view: View, template: LayoutTemplate, findings: dict[str, RuleMatch]
    ) -> tuple[float, float | None]:
        """The mean share of the fields' cues and, if that leaves doubt, of the landmarks."""
        names = [name for name in template.fields if _has_own_place(self.rules[name])]
        if not names:
            return 1.0, None
        # Data has no landmarks, but one field that is on its path shows what the page is.
        in_data = all(own.kind == DATA for name in names for own in self.rules[name].locators)
        share = (max if in_data else fmean)([findings[name].fit for name in names])
        values = sum(len(self.rules[name].spec.parts) or 1 for name in names)
        plain = values > 2 and all(findings[name].fit >= MIN_SHARE for name in names)
        in_json = all(self.rules[name].locators[0].source != MARKUP for name in names)
        if plain or len(template.landmarks) < 3 or (in_json and share > 0.9):
            return share, None
        return share, fmean(name in view.names for name in template.landmarks)

    def is_familiar(self, view: View) -> bool:
        """Whether a page has the very classes of a taught template, whatever its host."""
        known = (own.landmarks for own in self.templates if len(own.landmarks) >= 3)
        return any(fmean(name in view.names for name in names) > 0.75 for names in known)

    def may_match(self, view: View) -> bool:
        """False if a page has next to none of the taught classes, and no rule does without them."""
        locators = (locator for rule in self.rules.values() for locator in rule.locators)
        landmarks = [name for template in self.templates for name in template.landmarks]
        if len(landmarks) < 10 or any(locator.source != MARKUP for locator in locators):
            return True
        return fmean(name in view.names for name in landmarks) > _UNFAMILIAR

    def without(self, names: Collection[str]) -> Self:
        rules = {name: rule for name, rule in self.rules.items() if name not in names}
        kept = (tuple(n for n in template.fields if n in rules) for template in self.templates)
        pairs = zip(kept, self.templates, strict=True)
        return type(self)(rules, [own._replace(fields=fields) for fields, own in pairs if fields])


def _is_optional(rule: FieldRule) -> bool:
    return isinstance(rule, ChoiceRule) and rule.otherwise is not None


def _has_own_place(rule: FieldRule) -> bool:
    """Whether a field's place says anything of a page's kind."""
    return not _is_optional(rule) and not all(one.is_generic for one in rule.locators)


def _fit(share: float, landmarks: float | None) -> float:
    evidence = share if landmarks is None else max(0.7 * share + 0.3 * landmarks, share - 0.15)
    return min(1.0, max(0.0, (evidence - _DOUBTFUL) / (_FITS - _DOUBTFUL)))


def _has_label(finding: RuleMatch) -> bool:
    return any(cue.partition("(")[0] in LABELS for cue in finding.answer.matched)


def _is_listing(findings: Iterable[RuleMatch]) -> bool:
    """Whether most places are crowded. Counting is dear, so it stops once that is settled."""
    tests = [finding.crowded for finding in findings if finding.crowded]
    needed, left = len(tests) // 2 + 1, len(tests)
    while 0 < needed <= left:
        left -= 1
        needed -= tests[left]()
    return not needed
