"""Compare image classifiers as the paper does, by four-fold cross-validation grouped by site."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from scrapy_srv.errors import TrainingError
from scrapy_srv.images.estimators import CLASSIFIERS, MARGIN_SCALE, Fit
from scrapy_srv.images.filter import ImageFilter
from scrapy_srv.images.fitting import FOLDS, Dataset, site_folds
from scrapy_srv.images.labels import ImageSample, LabelledPage, read_samples
from scrapy_srv.images.table import Flags
from scrapy_srv.images.training import feature_groups
from scrapy_srv.schema.report import Progress
from scrapy_srv.utils.trees import Floats

CURVE_SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)
MIN_GAIN = 0.005
"""A smaller gain in F1 from leaving features out is taken for chance."""


class Scores(TypedDict):
    """Over pictures, with `None` for a ratio of nothing."""

    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None


class ClassifierScores(Scores):
    classifier: str


class Ablation(Scores):
    without: str
    f1_change: float


class CurvePoint(TypedDict):
    pages: int
    train: Scores
    test: Scores


class Comparison(TypedDict):
    """`without` is what the ablation selects, ready for the training option of that name."""

    pages: int
    sites: int
    pictures: int
    relevant: int
    grouped_by: str
    classifiers: list[ClassifierScores]
    learning_curve: list[CurvePoint]
    ablation: list[Ablation]
    without: list[str]


def compare(
    pages: Iterable[LabelledPage],
    *,
    estimators: Mapping[str, Any] | None = None,
    classifier: str = "default",
    curve: bool = True,
    ablation: bool = True,
    progress: Progress | None = None,
) -> Comparison:
    """The paper's table, and the learning curve and feature ablation of `classifier`.

    `estimators` adds unfitted scikit-learn classifiers to the table, by name.
    """
    foreign: dict[str, Any] = {n: partial(_Foreign, e) for n, e in (estimators or {}).items()}
    fits = CLASSIFIERS | foreign
    if classifier not in fits:
        raise TrainingError(
            f"There is no classifier {classifier!r}. Choose from {', '.join(fits)}."
        )
    samples = read_samples(pages, progress)
    with threadpool_limits(1):
        trial = _Experiment(samples, progress)
        scores = {name: trial.run(fits[name]) for name in trial.steps("classifiers", list(fits))}
        scores["always irrelevant"] = _score(samples, [np.zeros_like(s.relevant) for s in samples])
        scores["always relevant"] = _score(samples, [np.ones_like(s.relevant) for s in samples])
        fit, full = fits[classifier], scores[classifier]["f1"] or 0
        rows = trial.ablation(fit, full) if ablation else []
        return {
            "pages": len(samples),
            "sites": (sites := len({sample.site for sample in samples})),
            "pictures": sum(len(sample.relevant) for sample in samples),
            "relevant": sum(int(sample.relevant.sum()) + sample.missing for sample in samples),
            "grouped_by": "site" if sites >= FOLDS else "page",
            "classifiers": [{"classifier": name, **row} for name, row in scores.items()],
            "learning_curve": trial.learning_curve(fit) if curve else [],
            "ablation": rows,
            "without": trial.select(fit, full, rows),
        }


@dataclass
class _Fold:
    taught: Dataset
    tested: list[ImageSample]


class _Experiment:
    def __init__(self, samples: list[ImageSample], progress: Progress | None) -> None:
        if len(samples) < FOLDS:
            raise TrainingError(f"Comparing classifiers needs {FOLDS} pages with image labels.")
        self.samples = samples
        self.progress = progress
        numbered = list(zip(samples, site_folds([sample.site for sample in samples]), strict=True))
        self.folds = [
            _Fold(
                Dataset([sample for sample, n in numbered if n != fold and sample.is_usable]),
                [sample for sample, n in numbered if n == fold],
            )
            for fold in range(FOLDS)
        ]

    def steps(self, stage: str, items: Sequence[Any]) -> Iterable[Any]:
        for done, item in enumerate(items, 1):
            yield item
            if self.progress:
                self.progress(stage, done, len(items))

    def run(self, fit: Fit, without: Sequence[str] = ()) -> Scores:
        filters = [ImageFilter(fold.taught.fit(fit, without=without)) for fold in self.folds]
        return _score_filters(filters, [fold.tested for fold in self.folds])

    def learning_curve(self, fit: Fit) -> list[CurvePoint]:
        points: list[CurvePoint] = []
        for share in self.steps("learning curve", CURVE_SHARES):
            subsets = [_share_of(fold.taught.originals, share) for fold in self.folds]
            try:
                filters = [ImageFilter(Dataset(subset).fit(fit)) for subset in subsets]
            except TrainingError:
                continue  # so few pages lack a relevant picture, or an irrelevant one
            points.append(
                {
                    "pages": round(sum(map(len, subsets)) / FOLDS),
                    "train": _score_filters(filters, subsets),
                    "test": _score_filters(filters, [fold.tested for fold in self.folds]),
                }
            )
        return points

    def ablation(self, fit: Fit, full: float) -> list[Ablation]:
        """Scores without each group of features, the most needed group first."""
        rows: list[Ablation] = []
        for group in self.steps("ablation", feature_groups()):
            scores = self.run(fit, [group])
            change = round((scores["f1"] or 0) - full, 4)
            rows.append({"without": group, **scores, "f1_change": change})
        return sorted(rows, key=lambda row: row["f1_change"])

    def select(self, fit: Fit, best: float, ablation: list[Ablation]) -> list[str]:
        """Leave out the groups that hurt, the worst first, while each brings a further gain."""
        without: list[str] = []
        hurting = [row["without"] for row in reversed(ablation) if row["f1_change"] >= MIN_GAIN]
        for group in self.steps("selection", hurting):
            f1 = self.run(fit, [*without, group])["f1"] or 0
            if f1 >= best + MIN_GAIN:
                best, without = f1, [*without, group]
        return without


def _share_of(samples: Sequence[ImageSample], share: float) -> list[ImageSample]:
    order = np.random.default_rng(0).permutation(len(samples))
    return [samples[index] for index in sorted(order[: round(share * len(samples))])]


def _score_filters(filters: list[ImageFilter], groups: list[list[ImageSample]]) -> Scores:
    pairs = [(f, sample) for f, group in zip(filters, groups, strict=True) for sample in group]
    kept = [
        f.decide(sample.table, [])[0] >= f.threshold if len(sample.relevant) else sample.relevant
        for f, sample in pairs
    ]
    return _score([sample for _, sample in pairs], kept)


def _score(samples: list[ImageSample], kept: list[Flags]) -> Scores:
    """A label that is not among its page's pictures counts as a relevant picture missed."""
    given = np.concatenate(kept)
    wanted = np.concatenate([sample.relevant for sample in samples])
    missing = sum(sample.missing for sample in samples)
    right = (given & wanted).sum()
    return Scores(
        accuracy=_ratio((given == wanted).sum(), len(wanted) + missing),
        precision=_ratio(right, given.sum()),
        recall=_ratio(right, wanted.sum() + missing),
        f1=_ratio(2 * right, given.sum() + wanted.sum() + missing),
    )


def _ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None


class _Foreign:
    """Any scikit-learn classifier. It can be compared, but not saved without pickle."""

    def __init__(self, estimator: Any, rows: Floats, labels: Flags, weights: Floats) -> None:
        self.model = clone(estimator)
        extra = {"sample_weight": weights} if has_fit_parameter(self.model, "sample_weight") else {}
        self.model.fit(rows, labels, **extra)

    def margins(self, rows: Floats) -> Floats:
        if hasattr(self.model, "predict_proba"):
            chances = self.model.predict_proba(rows)[:, 1].clip(0.002, 0.998)
            return np.asarray(np.log(chances / (1 - chances)))
        if hasattr(self.model, "decision_function"):
            return np.asarray(MARGIN_SCALE * self.model.decision_function(rows))
        return np.where(self.model.predict(rows), MARGIN_SCALE, -MARGIN_SCALE)
