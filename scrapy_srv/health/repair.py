"""Teaching a new model from remembered values, and promoting it only if it proves right."""

from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from scrapy_srv.errors import PageError, TrainingError
from scrapy_srv.health.history import History
from scrapy_srv.health.memory import Memory, rank
from scrapy_srv.health.objections import objection
from scrapy_srv.health.relabel import Case, cases_of
from scrapy_srv.health.runs import Verdict
from scrapy_srv.health.traits import columns, has_value
from scrapy_srv.health.trial import LEAST_PAGES, Score, is_same, score
from scrapy_srv.model.model import MIN_CONFIDENCE, Model
from scrapy_srv.page import Page
from scrapy_srv.retraining.corrections import withdraw_overruled_labels
from scrapy_srv.retraining.training import train_on
from scrapy_srv.schema.files import RawExample
from scrapy_srv.schema.report import Progress
from scrapy_srv.schema.spec import site_of
from scrapy_srv.store import Origin
from scrapy_srv.store.sketch import url_shape
from scrapy_srv.training import train

PAGES_FOR_A_PERSON = 5
BROKEN_BELOW = 0.85
FEW_SECTIONS = 3

Way = Literal["add", "replace", "layer"]
"""The new labels join the store's, or replace the old layout's, or teach only the failing fields on
top of the current model, which leaves its other fields exactly as they are."""


@dataclass
class RepairResult:
    site: str
    summary: str
    promoted: int | None = None
    before: dict[str, Score] = field(default_factory=dict)
    after: dict[str, Score] = field(default_factory=dict)
    unresolved: list[str] = field(default_factory=list)
    """The drifted fields that a person must label."""

    @property
    def complete(self) -> bool:
        return bool(self.after) and not self.unresolved

    def __str__(self) -> str:
        rest = f" Not verified, so left to `scrapy srv label`: {', '.join(self.unresolved)}."
        return f"{self.site}: {self.summary}{rest if self.unresolved else ''}"


@dataclass(frozen=True)
class _Candidate:
    model: Model
    trained_on: list[str]
    scores: dict[str, Score]


class Repair:
    """The repair of one site, from `pages`: the new HTML of its remembered URLs."""

    def __init__(
        self,
        history: History,
        verdict: Verdict,
        pages: Mapping[str, str],
        min_confidence: float = MIN_CONFIDENCE,
        progress: Progress | None = None,
        *,
        redo: bool = False,
    ) -> None:
        self._history = history
        self._store = history.store
        self._verdict = verdict
        self._site = verdict.subject.site
        self._drifted = sorted({alarm.field for alarm in verdict.alarms if alarm.field})
        self._reference = history.reference(verdict.subject, verdict.version)
        self._pages = {url: pages[url] for url in sorted(pages, key=rank)}
        self._min_confidence = min_confidence
        self._progress = progress
        self._redo = redo

    def run(self) -> RepairResult:
        outcome = self._attempt()
        if outcome.unresolved:
            for url, html in list(self._pages.items())[:PAGES_FOR_A_PERSON]:
                with suppress(PageError):
                    self._store.pages.queue(url, html, reason="drift", doubt=1)
        return outcome

    def _attempt(self) -> RepairResult:
        outcome = RepairResult(self._site, "", unresolved=self._drifted)
        if reason := objection(self._store, self._verdict, self._reference, redo=self._redo):
            outcome.summary = reason
            return outcome
        version = self._store.versions.current()
        assert version
        self._version = version
        self._current = self._store.versions.load(version.number)
        withdraw_overruled_labels(self._store)
        cases = self._cases(self._reference.memory)
        misread = {case.page.url: self._misread(case) for case in cases}
        self._teaching, self._checking = _split(cases, misread)
        self._labelled = self._cases(self._reference.taught)
        if len(self._checking) < LEAST_PAGES:
            found = len(self._teaching + self._checking)
            outcome.summary = f"too few pages ({found}) still hold their remembered values."
            return outcome
        self._current_items = [self._item(self._current, case.page) for case in self._checking]
        outcome.before = outcome.after = self._score(self._current_items)
        if self._open(outcome.before):
            self._improve(outcome)
        elif few := {name for case in self._teaching for name in misread[case.page.url]}:
            outcome.summary = "too few pages are misread for a repair to be checked."
            outcome.unresolved = sorted(few)
            return outcome
        else:
            outcome.summary = f"version {version.number} is right on the remembered pages."
        outcome.unresolved = self._open(outcome.after)
        return outcome

    def _cases(self, memory: Memory) -> list[Case]:
        return [
            it for it in cases_of(self._pages, memory, self._current.fields) if it.is_same_thing
        ]

    def _misread(self, case: Case) -> set[str]:
        """The drifted fields whose remembered value the current model does not give."""
        item, specs = self._item(self._current, case.page), self._current.fields
        names = case.present.intersection(self._drifted)
        return {name for name in names if not is_same(specs[name], item[name], case.labels[name])}

    def _improve(self, outcome: RepairResult) -> None:
        best = None
        for candidate in self._candidates(outcome.before):
            if best is None or _right(candidate.scores) > _right(best.scores):
                best = candidate
            if not self._open(best.scores):
                break
        mended = [
            f"{name} {outcome.before[name]} -> {after}"
            for name, after in (best.scores.items() if best else ())
            if after.verified and after.right > outcome.before[name].right
        ]
        if best is None or not mended:
            outcome.summary = "no new model proved better, so nothing was promoted."
            return
        reason = f"repair of {self._site}, on pages not taught: {', '.join(mended)}"
        outcome.after, outcome.promoted = best.scores, self._promote(best, reason)
        outcome.summary = f"promoted version {outcome.promoted}."

    def _candidates(self, before: dict[str, Score]) -> Iterator[_Candidate]:
        """Models that are no worse in any field."""
        broken = {name for name, it in before.items() if it.checked and it.accuracy < BROKEN_BELOW}
        broken.update(self._drifted)
        failing = broken | {name for name, it in before.items() if it.silent}
        for case in self._teaching:
            item = self._item(self._current, case.page)
            failing.update(name for name in case.present if not has_value(item[name]))
        present = {name for case in self._teaching for name in case.present}
        old, others = self._stored_examples()
        still_in_use = others + old * self._has_missed_sound_pages(before)
        for way in self._ways(old):
            taught = present & failing if way == "layer" else present
            while taught and (candidate := self._train(way, taught, old, others)):
                worse = {
                    name
                    for name, after in candidate.scores.items()
                    if after.is_worse_than(before[name], broken=name in broken)
                }
                worse |= self._contradicted(candidate.model)
                if not worse and self._keeps(candidate.model, still_in_use):
                    yield candidate
                if way != "layer" or not worse & taught:
                    break
                taught = taught - worse  # Their labels misled it, so try again without them.

    def _stored_examples(self) -> tuple[list[RawExample], list[RawExample]]:
        """The store's labelled pages of the template that changed, and of all others."""
        paths = {url_shape(case.page.url) for case in self._teaching + self._checking}
        # With so many, a URL's first step names a brand or a category, and not a template.
        depths = {path.count("/") for path in paths} if len(paths) > FEW_SECTIONS else set()
        old: list[RawExample] = []
        others: list[RawExample] = []
        for example in map(_fields_only, self._store.labels.examples()):
            path = url_shape(example["url"])
            alike = path in paths or path.count("/") in depths
            (old if alike and site_of(example["url"]) == self._site else others).append(example)
        return old, others

    def _ways(self, old: list[RawExample]) -> list[Way]:
        """A model that was copied in cannot be rebuilt from the store's labels."""
        labelled = any(label.origin != Origin.MODEL for label in self._store.labels.all())
        if not (labelled and self._version.trained_on):
            return ["layer"]
        return ["add", "replace", "layer"] if old else ["add", "layer"]

    def _train(
        self, way: Way, taught: set[str], old: list[RawExample], others: list[RawExample]
    ) -> _Candidate | None:
        examples = [case.example(taught) for case in self._teaching if case.present & taught]
        try:
            if way == "layer":
                base = self._current.with_images(None)
                model = train(examples, base=base, progress=self._progress)
            else:
                kept = [_fields_only(it, without=taught if way == "replace" else ()) for it in old]
                examples = [it for it in (*others, *kept, *examples) if it["fields"]]
                model = train_on(self._store, examples, self._progress)
        except TrainingError:
            return None
        if _outline(model) != _outline(self._current):
            return None
        urls = [example["url"] for example in examples]
        urls += self._version.trained_on if way == "layer" else []
        items = [self._item(model, case.page) for case in self._checking]
        return _Candidate(model, list(dict.fromkeys(urls)), self._score(items))

    def _keeps(self, model: Model, examples: list[RawExample]) -> bool:
        """Whether the model is as good as the current one on other sites and templates."""
        cases, old, new = [], [], []
        for example in examples:
            page = Page.of(example["html"], example["url"])
            old.append(self._item(self._current, page))
            new.append(self._item(model, page))
            cases.append(Case(page, example["html"], old[-1] | example["fields"]))
        before, after = (score(model.fields, cases, items, old) for items in (old, new))
        return not any(after[name].is_worse_than(before[name], broken=True) for name in after)

    def _contradicted(self, model: Model) -> set[str]:
        """The fields in which the model passes over what a person labelled, for another value."""
        contradicted = set()
        for case in self._labelled:
            old, new = self._item(self._current, case.page), self._item(model, case.page)
            for name, it in score(model.fields, [case], [new], [old]).items():
                if it.wrong and new[name] != old[name]:
                    contradicted.add(name)
        return contradicted

    def _has_missed_sound_pages(self, before: dict[str, Score]) -> bool:
        """Whether the old layout still serves pages that are not among those at hand."""
        return any(
            self._verdict.tally[column]["same"]
            > 1 + 1.5 * (before[name].right + before[name].grown)
            for name in self._drifted
            for column, *_ in columns(self._current.fields[name], None)
        )

    def _promote(self, candidate: _Candidate, reason: str) -> int:
        verified = {name for name, it in candidate.scores.items() if it.verified}
        examples = [self._agreed(candidate.model, case, verified) for case in self._teaching]
        labels = self._store.labels
        with self._store.db.transaction():
            for example in examples:
                labels.add_example(example, Origin.MODEL)
            pages = [page for it in examples if (page := labels.page_at(it["url"]))]
            number = self._store.versions.add(
                candidate.model.with_images(self._current.images),
                reason=reason,
                scores={name: it.accuracy for name, it in candidate.scores.items() if it.checked},
                trained_on=candidate.trained_on,
                repair_pages=pages,
            )
            self._store.versions.promote(number, reason=reason, replacing=self._version.number)
        self._history.references.follow_promotions()
        return number

    def _agreed(self, model: Model, case: Case, fields: set[str]) -> RawExample:
        """The page with those labels that the new model bears out. A list may have grown."""
        item, specs = self._item(model, case.page), model.fields
        return case.example(
            {it for it in fields & case.present if is_same(specs[it], item[it], case.labels[it])}
        )

    def _item(self, model: Model, page: Page) -> dict[str, Any]:
        return model.with_images(None).extract(page, min_confidence=self._min_confidence).item

    def _score(self, items: list[dict[str, Any]]) -> dict[str, Score]:
        return score(self._current.fields, self._checking, items, self._current_items)

    def _open(self, scores: dict[str, Score]) -> list[str]:
        return [name for name in self._drifted if not scores[name].verified]


def _split(cases: list[Case], misread: Mapping[str, set[str]]) -> tuple[list[Case], list[Case]]:
    """Pages to teach with and pages to check on, each with its share of what is rare."""
    ordered = sorted(cases, key=lambda case: (-len(case.present), sorted(misread[case.page.url])))
    return ordered[::3], [case for number, case in enumerate(ordered) if number % 3]


def _fields_only(example: RawExample, without: Container[str] = ()) -> RawExample:
    fields = {name: it for name, it in (example.get("fields") or {}).items() if name not in without}
    return {key: it for key, it in example.items() if "image" not in key} | {"fields": fields}


def _outline(model: Model) -> dict[str, object]:
    """What a model's items look like, which a repair must not change."""
    return {
        name: (spec.shape, spec.form, {part.name: part.form for part in spec.parts.values()})
        for name, spec in model.fields.items()
    }


def _right(scores: dict[str, Score]) -> int:
    return sum(it.right for it in scores.values() if it.verified)
