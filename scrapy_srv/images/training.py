"""Train an image filter: a general one from many sites, or a site's own from a few pages."""

import json
from collections.abc import Iterable, Sequence
from importlib import resources

from scrapy_srv.errors import TrainingError
from scrapy_srv.images.filter import ImageFilter
from scrapy_srv.images.labels import ImageSample, LabelledPage, read_samples
from scrapy_srv.images.registry import FEATURES
from scrapy_srv.images.vocabulary import VOCABULARIES
from scrapy_srv.schema.report import LabelProblem, Progress
from scrapy_srv.utils.structs import from_plain
from scrapy_srv.utils.trees import Floats, sigmoid

CLASSIFIER_NAMES = ("default", "svm", "logistic", "perceptron", "naive-bayes")
MIN_SITES = 40
"""Fewer sites teach less than the built-in filter knows, so they adapt that one instead."""
SURE = 0.95


def train_filter(
    pages: Iterable[LabelledPage],
    *,
    base: ImageFilter | None = None,
    progress: Progress | None = None,
    classifier: str | None = None,
    class_weight: float = 1.0,
    threshold: float | None = None,
    without: Sequence[str] = (),
) -> tuple[ImageFilter, list[LabelProblem]]:
    """A filter, and the labels that were left out or that look wrong.

    `classifier` or `without`, which names groups of features to leave out, always trains a new
    filter. A `class_weight` above 1 or a low `threshold` trades precision for recall.
    """
    from threadpoolctl import threadpool_limits

    _check_options(classifier, class_weight, threshold, without)
    is_new = classifier is not None or bool(without)
    if base and is_new:
        raise TrainingError(
            "A base model keeps its image classifier and features. Give a base or those options."
        )
    samples = read_samples(pages, progress)
    usable = [sample for sample in samples if sample.is_usable]
    if not usable:
        first = next((f" {problem}" for sample in samples for problem in sample.problems), "")
        raise TrainingError(f"No page has a labelled picture to learn from.{first}")
    if progress:
        progress("learning images", 0, 1)
    with threadpool_limits(1):
        if is_new or (not base and len({sample.site for sample in usable}) >= MIN_SITES):
            trained = _train_new(usable, classifier or "default", class_weight, without)
        else:
            trained = _train_on(base or builtin_filter(), usable, class_weight)
    if progress:
        progress("learning images", 1, 1)
    if threshold is not None:
        trained = trained.with_threshold(threshold)
    return trained, [problem for sample in samples for problem in sample.problems]


def builtin_filter() -> ImageFilter:
    text = (resources.files("scrapy_srv") / "builtin" / "images.json").read_text("utf-8")
    return from_plain(json.loads(text)["images"], ImageFilter)


def feature_groups() -> list[str]:
    """The names that `without` takes."""
    return [*dict.fromkeys(feature.group for feature in FEATURES.values()), *VOCABULARIES]


def _check_options(
    classifier: str | None, class_weight: float, threshold: float | None, without: Sequence[str]
) -> None:
    if classifier not in (None, *CLASSIFIER_NAMES):
        choices = ", ".join(CLASSIFIER_NAMES)
        raise TrainingError(f"There is no image classifier {classifier!r}. Choose from {choices}.")
    if not 0.001 <= class_weight <= 1000:
        raise TrainingError(f"The class weight must be from 0.001 to 1000, not {class_weight}.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise TrainingError(f"The image threshold must be from 0 to 1, not {threshold}.")
    if unknown := [group for group in without if group not in feature_groups()]:
        choices = ", ".join(feature_groups())
        raise TrainingError(f"There is no feature group {unknown[0]!r}. Choose from {choices}.")


def _train_new(
    samples: list[ImageSample], classifier: str, class_weight: float, without: Sequence[str]
) -> ImageFilter:
    from scrapy_srv.images.estimators import CLASSIFIERS
    from scrapy_srv.images.fitting import Dataset

    dataset = Dataset(samples)
    scores, start = sigmoid(dataset.held_out_margins()), 0
    for sample in samples:
        _report_doubts(sample, scores[start : start + len(sample.relevant)])
        start += len(sample.relevant)
    return ImageFilter(dataset.fit(CLASSIFIERS[classifier], class_weight, without))


def _train_on(base: ImageFilter, samples: list[ImageSample], class_weight: float) -> ImageFilter:
    from scrapy_srv.images.adapting import adapt
    from scrapy_srv.images.fitting import FOLDS

    for fold in range(FOLDS if len(samples) >= FOLDS else 0):
        others = [sample for index, sample in enumerate(samples) if index % FOLDS != fold]
        trial = adapt(base, others)
        for sample in samples[fold::FOLDS]:
            _report_doubts(sample, trial.decide(sample.table, sample.cues)[0])
    return adapt(base, samples, class_weight)


def _report_doubts(sample: ImageSample, scores: Floats) -> None:
    """Doubtful labels stay in training: a person should look, since the model may be wrong."""
    for url, relevant, score in zip(sample.picture_urls, sample.relevant, scores, strict=True):
        if relevant and score < 1 - SURE:
            sample.report(url, "is probably wrong: other pages leave such pictures out")
        elif not relevant and score > SURE:
            sample.report(url, "is probably missing: other pages list such pictures")
