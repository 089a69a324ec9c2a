"""Train on a store's labels, and promote the result only if it is no worse than what is current.

Two checks decide. Held-out pages show how each does on pages that it has not seen. The pages that
the current version was trained on show whether new labels have spoiled what used to work.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from scrapy_srv.errors import StoreError, TrainingError
from scrapy_srv.evaluation.scores import Scores, results_of, score_model, score_results
from scrapy_srv.model.model import MIN_CONFIDENCE, Model
from scrapy_srv.model.result import Result
from scrapy_srv.retraining.corrections import withdraw_overruled_labels
from scrapy_srv.retraining.training import train_on
from scrapy_srv.schema.files import RawExample
from scrapy_srv.schema.report import Progress
from scrapy_srv.store import Store, Version

MIN_PAGES = 3
FOLDS = 3
TOLERANCE = 0.02
"""What one field may lose if the others make up for it. Over many pages, some always wavers."""


@dataclass(frozen=True)
class Compared:
    field: str
    current: float | None
    candidate: float


@dataclass(frozen=True)
class Promotion:
    passed: bool
    reason: str
    scores: tuple[Compared, ...] = ()


@dataclass(frozen=True)
class Retrained:
    model: Model
    number: int
    is_current: bool
    message: str
    scores: tuple[Compared, ...] = ()


def retrain(store: Store, *, force: bool = False, progress: Progress | None = None) -> Retrained:
    """A version that fails the checks is kept, but is not made current unless `force` says so."""
    withdraw_overruled_labels(store)
    examples, versions = list(store.labels.examples()), store.versions
    if not examples:
        raise StoreError(f"{store.folder} has no labels yet. Add some with `scrapy srv label`.")
    current = versions.current()
    model = train_on(store, examples, progress)
    if current and current.hash == model.version:
        message = f"Version {current.number} is current, and the labels teach nothing new."
        return Retrained(model, current.number, True, message)
    verdict = _Trial(store, examples, model, current, progress).verdict()
    number = next((v.number for v in versions.all() if v.hash == model.version), 0) or versions.add(
        model,
        reason=f"retrained: {verdict.reason}",
        scores={score.field: score.candidate for score in verdict.scores},
        trained_on=[example["url"] for example in examples],
    )
    if not (verdict.passed or force):
        message = f"Version {number} is saved but not promoted: {verdict.reason}."
        return Retrained(model, number, False, message, verdict.scores)
    reason = verdict.reason if verdict.passed else f"forced, although {verdict.reason}"
    versions.promote(number, reason=reason, replacing=current.number if current else 0)
    return Retrained(model, number, True, f"Version {number} is current: {reason}.", verdict.scores)


def settings_lines(store: Store, model: Model) -> str:
    """What a project's settings need to crawl with the store's current version."""
    source = json.dumps(f"store:{store.folder.resolve().as_posix()}", ensure_ascii=False)
    lines = ['ADDONS = {"scrapy_srv.Addon": 500}', f"SRV_MODEL = {source}"]
    return "\n".join([*lines, "SRV_IMAGES = True"] if model.image_filter else lines)


@dataclass
class _Trial:
    store: Store
    examples: list[RawExample]
    candidate: Model
    current: Version | None
    progress: Progress | None

    def verdict(self) -> Promotion:
        pages = len({example["url"] for example in self.examples})
        too_few = f"{pages} labelled page(s) are too few to check it on; that takes {MIN_PAGES}"
        new, old = self._by_age()
        # Old pages favour the version that was trained on them, so as few as possible are used.
        held_out = new + old[: max(MIN_PAGES - len(new), 0)] if pages >= MIN_PAGES else []
        results = [pair for fold in self._folds(held_out) for pair in self._test_on(fold)]
        after = score_results(results)
        if not self.current:
            scores = tuple(Compared(name, None, score.f1) for name, score in after.items())
            reason = ", so there is none to compare it with" if held_out else f"; {too_few}"
            return Promotion(True, f"the first{reason}", scores)
        model = self.store.versions.load(self.current.number)
        rival = f"version {self.current.number}"
        scores = _compare(score_model(model, [example for example, _ in results]), after)
        outdated = self.store.fields.outdated(model.fields)
        if lost := _taught(model) - _taught(self.candidate) - outdated:
            reason = f"it lacks {', '.join(sorted(lost))}, which {rival} has"
            return Promotion(False, reason, scores)
        if len(new) >= MIN_PAGES and (worse := _worse(scores)):
            return Promotion(False, f"it is worse than {rival} at {worse}", scores)
        is_proven = bool(held_out) and not _worse(scores)
        # A correction, of the fields or of the labels of known pages, cannot wait for more pages.
        if not is_proven and new and not outdated:
            unfair = f"{len(new)} page(s) labelled since {rival} are too few for a fair comparison"
            reason = f"{unfair}; that takes {MIN_PAGES}" if held_out else too_few
            return Promotion(False, reason, scores)
        known = self._at(old)
        if worse := _worse(_compare(score_model(model, known), score_model(self.candidate, known))):
            reason = f"on the earlier pages it is worse than {rival} at {worse}"
            return Promotion(False, f"{reason}, so check the newer labels", scores)
        where = f"{len(held_out)} pages held out" if is_proven else "the corrected labels"
        return Promotion(True, f"no worse than {rival} on {where}", scores)

    def _by_age(self) -> tuple[list[str], list[str]]:
        """The URLs that are new to the current version, and the others, each newest first."""
        seen = set(self.current.trained_on if self.current else ())
        urls = dict.fromkeys(example["url"] for example in reversed(self.examples))
        return [url for url in urls if url not in seen], [url for url in urls if url in seen]

    def _at(self, urls: list[str]) -> list[RawExample]:
        wanted = set(urls)
        return [example for example in self.examples if example["url"] in wanted]

    def _folds(self, urls: list[str]) -> Iterator[list[str]]:
        for fold in range(FOLDS if urls else 0):
            if self.progress:
                self.progress("Checking on pages held out", fold, FOLDS)
            yield urls[fold::FOLDS]

    def _test_on(self, urls: list[str]) -> list[tuple[Mapping[str, Any], Result | None]]:
        """Train without these URLs, in any of their saved copies, and extract from them."""
        left_out = set(urls)
        rest = [example for example in self.examples if example["url"] not in left_out]
        # A field that only these pages have cannot be learned without them, so it is not tested.
        untestable = _given(self._at(urls)) - _given(rest)
        tests = [
            e | {"fields": {k: v for k, v in e.get("fields", {}).items() if k not in untestable}}
            for e in self._at(urls)
        ]
        try:
            return list(results_of(train_on(self.store, rest), tests, MIN_CONFIDENCE))
        except TrainingError:
            return [(example, None) for example in tests]


def _given(examples: list[RawExample]) -> set[str]:
    labels = (label for example in examples for label in example.get("fields", {}).items())
    return {name for name, value in labels if value not in (None, [])}


def _taught(model: Model) -> set[str]:
    return {*model.fields, *(["images"] if model.image_filter else [])}


def _compare(before: Scores, after: Scores) -> tuple[Compared, ...]:
    return tuple(Compared(name, before[name].f1, score.f1) for name, score in after.items())


def _worse(scores: tuple[Compared, ...]) -> str:
    """The fields that make the candidate worse, or nothing if it is not."""
    changes = {score.field: score.candidate - (score.current or 0) for score in scores}
    if not changes or (fmean(changes.values()) > -1e-9 and min(changes.values()) >= -TOLERANCE):
        return ""
    return ", ".join(name for name, change in changes.items() if change < 0)
