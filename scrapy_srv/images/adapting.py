"""Fit an adaptation: logistic regression over a site's cues, on top of a filter's own log odds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from scrapy_srv.images.adaptation import FILE, ORDER, Adaptation
from scrapy_srv.images.filter import THRESHOLD, ImageFilter, general_margins
from scrapy_srv.images.fitting import sample_weights, weights_by_word, word_matrix
from scrapy_srv.images.labels import ImageSample
from scrapy_srv.images.registry import CUSTOM
from scrapy_srv.images.table import Flags
from scrapy_srv.images.vocabulary import Weights, weigh
from scrapy_srv.utils.trees import Floats, sigmoid

PENALTY = 0.3
EXCEPTION_PENALTY = 0.003
MAX_CUES = 20_000


def adapt(
    base: ImageFilter, samples: Sequence[ImageSample], class_weight: float = 1.0
) -> ImageFilter:
    """The base may itself be adapted; what it has learned is then the starting point."""
    earlier = base.adaptation or Adaptation()
    priors = [earlier.apply(general_margins(base.scorer, s.table), s.cues) for s in samples]
    labels = np.concatenate([sample.relevant for sample in samples])
    relevance = _fit(
        [cues for sample in samples for cues in sample.cues],
        np.concatenate([prior for prior, _ in priors]),
        labels,
        np.concatenate(list(map(sample_weights, samples))) * np.where(labels, class_weight, 1),
    )
    rivals = [
        (sample.cues[index], prior[index], index == sample.lead)
        for sample, (_, prior) in zip(samples, priors, strict=True)
        if sample.lead is not None
        for index in np.flatnonzero(sample.relevant)
    ]
    lead = _fit(
        [cues for cues, _, _ in rivals],
        np.array([prior for _, prior, _ in rivals]),
        np.array([is_lead for _, _, is_lead in rivals]),
        np.ones(len(rivals)),
    )
    custom = [feature.name for feature in samples[0].table.features if feature.group == CUSTOM]
    adaptation = Adaptation(custom, _sum(earlier.relevance, relevance), _sum(earlier.lead, lead))
    return replace(base, adaptation=adaptation)


def _fit(rows: list[set[str]], priors: Floats, labels: Flags, weights: Floats) -> Weights:
    """Labels that the site's cues leave wrong are put down to order, if it never fails them."""
    plain = [{cue for cue in row if not cue.startswith(ORDER)} for row in rows]
    fitted = _fit_cues(plain, priors, labels, weights, PENALTY)
    # The name of a file that only one page shows explains its label, and nothing on other pages.
    files = Counter(cue for row in plain for cue in row if cue.startswith(FILE))
    margins = priors + [weigh(fitted, {cue for cue in row if files[cue] != 1}) for row in plain]
    is_wrong = (sigmoid(margins) >= THRESHOLD) != labels
    wrong = {cue for index in np.flatnonzero(is_wrong) for cue in rows[index] - plain[index]}
    seen = {(cue, bool(label)) for row, label in zip(rows, labels, strict=True) for cue in row}
    telling = {cue for cue in wrong if not {(cue, True), (cue, False)} <= seen}
    exceptions = [row & telling for row in rows]
    return fitted | _fit_cues(exceptions, margins, labels, weights, EXCEPTION_PENALTY)


def _fit_cues(
    rows: list[set[str]], priors: Floats, labels: Flags, weights: Floats, penalty: float
) -> Weights:
    """scikit-learn's logistic regression takes no offsets, so this states the loss itself."""
    counts = Counter(cue for row in rows for cue in sorted(row))
    cues = sorted(cue for cue, _ in counts.most_common(MAX_CUES))
    if not cues:
        return {}
    matrix = word_matrix(rows, cues)

    def loss_and_gradient(fitted: Floats) -> tuple[float, Floats]:
        margins = priors + matrix @ fitted
        loss = weights @ np.logaddexp(0, np.where(labels, -margins, margins))
        gradient = matrix.T @ (weights * (sigmoid(margins) - labels))
        return loss + penalty / 2 * fitted @ fitted, gradient + penalty * fitted

    best = minimize(loss_and_gradient, np.zeros(len(cues)), jac=True, method="L-BFGS-B")
    return weights_by_word(cues, best.x)


def _sum(first: Weights, second: Weights) -> Weights:
    return first | {cue: round(first.get(cue, 0) + weight, 3) for cue, weight in second.items()}
