"""A site's layout: a rule for each field, and the judgement that a page is of the taught kind."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import mean
from typing import Any, NamedTuple, Self

from scrapy_srv.fields.layouts.places import JSON, View
from scrapy_srv.fields.layouts.records import RecordsRule
from scrapy_srv.fields.layouts.rules import Finding, ListRule, Rule, SingleRule
from scrapy_srv.fields.spec import Answer, FieldSpec

RULES: dict[str, type[SingleRule | ListRule | RecordsRule]] = {
    "one": SingleRule,
    "many": ListRule,
    "records": RecordsRule,
}

_FITS, _DOUBTFUL = 0.62, 0.38
_UNMARKED_TRUST = 0.85


class Template(NamedTuple):
    """Fields that taught pages had together, and the classes and ids around their values."""

    fields: tuple[str, ...]
    landmarks: tuple[str, ...]


class Reading(NamedTuple):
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
                own, confidence=own.confidence * fit, notes=own.notes + notes, final=self.intact
            )
            for name, own in self.answers.items()
        }


@dataclass
class Layout:
    rules: dict[str, Rule]
    templates: list[Template]

    def read(self, view: View) -> Reading:
        findings = {name: rule.find(view) for name, rule in self.rules.items()}
        self._retry_unmarked(view, findings)
        share, landmarks = max(
            (self._match(view, template, findings) for template in self.templates),
            key=lambda match: _fit(*match),
            default=(1.0, 1.0),
        )
        answers = {name: finding.answer for name, finding in findings.items()}
        if _is_listing(findings.values()):
            return Reading(answers, is_listing=True)
        fit = _fit(share, landmarks)
        intact = fit == 1 and (landmarks is None or landmarks > 0.75)
        # A page that declares itself the taught kind of thing is one, whatever it looks like.
        is_declared = any(finding.is_declared for finding in findings.values())
        return Reading(answers, max(fit, 0.9 * is_declared), intact)

    def _retry_unmarked(self, view: View, findings: dict[str, Finding]) -> None:
        """When every mark of one family is gone at once, the site has reworded or renamed them.

        One missing label, on the other hand, means that its row is missing.
        """
        for families in (("label", "column"), ("name", "parent", "within")):
            marked = {
                name: rule
                for name, rule in self.rules.items()
                if isinstance(rule, SingleRule)
                and any(cue.family in families for one in rule.locators[:1] for cue in one.marks)
            }
            if len(marked) < 2 or any(_has_mark(findings[name], families) for name in marked):
                continue
            for name, rule in marked.items():
                if not findings[name].in_markup:
                    found = rule.find_unmarked(view)
                    confidence = found.answer.confidence * _UNMARKED_TRUST
                    if confidence > findings[name].answer.confidence:
                        findings[name] = found._replace(
                            answer=replace(found.answer, confidence=confidence)
                        )

    def _match(
        self, view: View, template: Template, findings: dict[str, Finding]
    ) -> tuple[float, float | None]:
        """The mean share of the fields' cues and, if that leaves doubt, of the landmarks."""
        names = [
            n for n in template.fields if not all(one.is_generic for one in self.rules[n].locators)
        ]
        if not names:
            return 1.0, None
        share = mean(findings[name].fit for name in names)
        plain = len(names) > 2 and all(findings[name].fit > 0.6 for name in names)
        in_json = all(self.rules[name].locators[0].kind == JSON for name in names)
        if plain or len(template.landmarks) < 3 or (in_json and share > 0.9):
            return share, None
        return share, mean(name in view.names for name in template.landmarks)

    def forget(self, names: Iterable[str]) -> None:
        """Leave these fields to another extractor."""
        for name in list(names):
            self.rules.pop(name, None)
        kept = (tuple(n for n in template.fields if n in self.rules) for template in self.templates)
        pairs = zip(kept, self.templates, strict=True)
        self.templates = [own._replace(fields=fields) for fields, own in pairs if fields]

    def to_data(self) -> dict[str, Any]:
        return {
            "rules": {name: rule.to_data() for name, rule in self.rules.items()},
            "templates": [template._asdict() for template in self.templates],
        }

    @classmethod
    def from_data(cls, data: dict[str, Any], specs: dict[str, FieldSpec]) -> Self:
        rules: dict[str, Rule] = {
            name: RULES[specs[name].shape].from_data(specs[name], rule)
            for name, rule in data["rules"].items()
        }
        templates = [
            Template(
                tuple(rules[name].spec.name for name in t["fields"]),
                tuple(map(str, t["landmarks"])),
            )
            for t in data["templates"]
        ]
        return cls(rules, templates)


def _fit(share: float, landmarks: float | None) -> float:
    evidence = share if landmarks is None else max(0.7 * share + 0.3 * landmarks, share - 0.15)
    return min(1.0, max(0.0, (evidence - _DOUBTFUL) / (_FITS - _DOUBTFUL)))


def _has_mark(finding: Finding, families: tuple[str, ...]) -> bool:
    return any(cue.partition("(")[0] in families for cue in finding.answer.matched)


def _is_listing(findings: Iterable[Finding]) -> bool:
    shown = [finding.crowded for finding in findings if finding.crowded is not None]
    return 2 * sum(shown) > len(shown)
