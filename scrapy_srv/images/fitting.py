"""Fit a general scorer to the samples of many sites."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from scrapy_srv.errors import TrainingError
from scrapy_srv.images.classifiers import Linear, Scaler
from scrapy_srv.images.estimators import Fit, fit_linear
from scrapy_srv.images.labels import ImageSample
from scrapy_srv.images.scorer import ImageScorer
from scrapy_srv.images.table import Flags
from scrapy_srv.images.vocabulary import VOCABULARIES, Weights
from scrapy_srv.utils.trees import Floats

FOLDS = 4
MIN_SITES_PER_WORD = 3
MIN_WEIGHT = 0.005


def site_folds(sites: Sequence[str]) -> NDArray[np.intp]:
    """A fold for each page. A site's pages share one, unless there are fewer sites than folds."""
    numbers = {site: number for number, site in enumerate(sorted(set(sites)))}
    if len(numbers) < FOLDS:
        return np.arange(len(sites)) % FOLDS
    return np.array([numbers[site] % FOLDS for site in sites], dtype=np.intp)


def word_matrix(rows: Sequence[set[str]], words: Sequence[str]) -> csr_matrix:
    columns = {word: column for column, word in enumerate(words)}
    found = [sorted(columns[word] for word in row if word in columns) for row in rows]
    starts = np.cumsum([0, *map(len, found)])
    flat = [column for row in found for column in row]
    return csr_matrix((np.ones(len(flat)), flat, starts), shape=(len(rows), len(words)))


def weights_by_word(words: Sequence[str], weights: Floats) -> Weights:
    pairs = zip(words, weights.round(3).tolist(), strict=True)
    return {word: weight for word, weight in pairs if abs(weight) >= MIN_WEIGHT}


class Dataset:
    """The pictures of many pages and their sparse copies, with the vocabularies they teach."""

    def __init__(self, samples: Sequence[ImageSample]) -> None:
        self.originals = list(samples)
        self.samples = samples = [*samples, *(copy for s in samples for copy in s.copies)]
        self.features = samples[0].table.features
        self.labels: Flags = np.array([label for s in samples for label in s.relevant], dtype=bool)
        if not _has_both(self.labels):
            raise TrainingError(
                "An image classifier needs both relevant and irrelevant pictures to learn from."
            )
        sizes = [len(sample.relevant) for sample in samples]
        self.sites = [sample.site for sample in samples for _ in sample.relevant]
        self.folds = np.repeat(site_folds([sample.site for sample in samples]), sizes)
        self.weights = np.concatenate(list(map(sample_weights, samples)))
        learned = {name: self._learn_vocabulary(name) for name in VOCABULARIES}
        self.vocabularies = {name: weights for name, (weights, _) in learned.items()}
        measured = np.vstack([sample.table.values for sample in samples])
        self.values = np.column_stack([measured, *(scores for _, scores in learned.values())])

    def fit(self, fit: Fit, class_weight: float = 1.0, without: Sequence[str] = ()) -> ImageScorer:
        """`without` names groups of features, or vocabularies, to leave out."""
        groups = [feature.group for feature in self.features] + list(self.vocabularies)
        values = self.values[:, [group not in without for group in groups]]
        if not values.shape[1]:
            raise TrainingError("Every image feature is left out, so nothing can be learned.")
        scaler = Scaler.fit(values)
        rows = scaler.rows(values)
        try:
            relevance = fit(
                rows, self.labels, self.weights * np.where(self.labels, class_weight, 1)
            )
        except ValueError as error:
            raise TrainingError(f"The image classifier cannot be fitted: {error}") from error
        return ImageScorer(
            [feature.name for feature in self.features if feature.group not in without],
            {name: words for name, words in self.vocabularies.items() if name not in without},
            scaler,
            relevance,
            self._fit_lead(rows),
            ((rows[self.labels].mean(axis=0) + rows[~self.labels].mean(axis=0)) / 2).round(2),
        )

    def held_out_margins(self) -> Floats:
        """Each picture's log odds under a quick model that has not seen its site."""
        rows = Scaler.fit(self.values).rows(self.values)
        margins = np.zeros(len(rows))
        for taught, tested in self._splits():
            model = fit_linear(rows[taught], self.labels[taught], self.weights[taught])
            margins[tested] = model.margins(rows[tested])
        return margins

    def _splits(self) -> Iterator[tuple[Flags, Flags]]:
        for fold in range(FOLDS):
            tested = self.folds == fold
            if tested.any() and _has_both(self.labels[~tested]):
                yield ~tested, tested

    def _learn_vocabulary(self, name: str) -> tuple[Weights, Floats]:
        """The words' weights, and each picture's total under weights from other sites.

        The classifier must see the totals as a new site will have them, or it overrates them.
        """
        rows = [words for sample in self.samples for words in sample.table.words[name]]
        sites = defaultdict(set)
        for row, site in zip(rows, self.sites, strict=True):
            for word in row:
                sites[word].add(site)
        enough = min(MIN_SITES_PER_WORD, len(set(self.sites)))
        words = sorted(word for word, seen in sites.items() if len(seen) >= enough)
        totals = np.zeros(len(rows))
        if not words:
            return {}, totals
        matrix = word_matrix(rows, words)

        def fit(chosen: Flags | slice) -> Floats:
            model = LogisticRegression(C=0.3, solver="liblinear", random_state=0)
            model.fit(matrix[chosen], self.labels[chosen], self.weights[chosen])
            return np.asarray(model.coef_[0])

        for taught, tested in self._splits():
            totals[tested] = matrix[tested] @ fit(taught)
        return weights_by_word(words, fit(slice(None))), totals

    def _fit_lead(self, rows: Floats) -> Linear:
        """Learned from the pages that name a lead; with none, the first relevant picture is it."""
        named = any(sample.lead is not None for sample in self.samples)
        chosen, leads = [], []
        for sample in self.samples:
            lead = sample.lead if named else next(iter(np.flatnonzero(sample.relevant)), None)
            chosen += [lead is not None] * len(sample.relevant)
            if lead is not None:
                leads += [index == lead for index in range(len(sample.relevant))]
        labels = np.array(leads, dtype=bool)
        if not _has_both(labels):
            return Linear(np.zeros(rows.shape[1]), np.zeros(1))
        return fit_linear(rows[chosen], labels, np.ones(len(labels)))


def sample_weights(sample: ImageSample) -> Floats:
    """Forty teasers from one template are not forty pieces of evidence."""
    kinds = list(zip(sample.table.looks.tolist(), sample.relevant.tolist(), strict=True))
    counts = Counter(kinds)
    return np.array([sample.weight * counts[kind] ** -0.5 for kind in kinds])


def _has_both(labels: Flags) -> bool:
    return bool(labels.any() and not labels.all())
