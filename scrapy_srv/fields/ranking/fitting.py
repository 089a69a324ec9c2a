"""Fit a scorer so that, on each page, a right candidate beats the wrong ones and "no answer"."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, filterfalse
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from scrapy_srv.fields.ranking.linear import BAG, Block, Blocks, Floats, Ints, Scorer, WeightTable

WRONG = -1
"""The mark of a wrong candidate. A right one is marked with the number of its label."""
IGNORED = -2
"""The mark of a candidate that is too nearly right to count either way."""

MIN_PAGES = 2
SITE_PAGES = 2
ONE_SITE_SCALE = 0.4
"""How far a feature that only one of several sites has is trusted, beside the others."""


class Coded(NamedTuple):
    """A block with numbers for names, cut down to some candidates."""

    features: Any
    sizes: Any
    uses: Any
    roles: tuple[str, ...]


class CodedPage(NamedTuple):
    """One page's candidates, and whether each is shown. A wrong one stands for `exp(boost)`."""

    blocks: dict[str, Coded]
    marks: Ints
    site: str
    fold: int
    shown: Any
    boost: float = 0.0


class Coder:
    """Numbers feature names, so that thousands of pages fit in memory."""

    def __init__(self) -> None:
        self.numbers: dict[str, dict[str, int]] = {}

    def code(self, blocks: Blocks, rows: Ints) -> dict[str, Coded]:
        return {name: self._code(name, block, rows) for name, block in blocks.items()}

    def adopt(self, samples: Sequence[CodedPage], other: "Coder") -> Iterator[CodedPage]:
        """Samples that another coder numbered, in this one's numbers."""
        ours = {name: self._number(name, [*names]) for name, names in other.numbers.items()}
        for sample in samples:
            blocks = {
                name: block._replace(features=ours[name][block.features])
                for name, block in sample.blocks.items()
            }
            yield sample._replace(blocks=blocks)

    def _number(self, block: str, names: list[str]) -> Any:
        numbers = self.numbers.setdefault(block, {BAG: 0})
        new = filterfalse(numbers.__contains__, dict.fromkeys(names))
        numbers.update(zip(new, count(len(numbers))))
        return np.fromiter(map(numbers.__getitem__, names), np.int32, len(names))

    def _code(self, name: str, block: Block, rows: Ints) -> Coded:
        features = self._number(name, block.names)
        bags = np.cumsum(features == 0) - 1
        used, index = np.unique(block.uses[rows] % (bags[-1] + 1), return_inverse=True)
        kept = np.isin(bags, used) & (features > 0)
        sizes = np.bincount(bags[kept], minlength=bags[-1] + 1)[used]
        shaped = index.reshape(len(rows), len(block.roles)).astype(np.int32)
        return Coded(features[kept], sizes.astype(np.int32), shaped, block.roles)


class _Design:
    """One block of many pages, as two sparse matrices: features to bags, and bags to candidates."""

    def __init__(self, coded: list[Coded], sites: list[str], names: list[str]) -> None:
        self.roles = list(dict.fromkeys(coded[0].roles))
        kept, self.scale = _trusted(coded, sites, len(names))
        self.names = [names[number] for number in kept]
        self.size = len(kept) * len(self.roles)
        features = np.concatenate([block.features for block in coded])
        sizes = np.concatenate([block.sizes for block in coded])
        ones = np.ones(len(features), np.float32)
        ends = np.concatenate([[0], np.cumsum(sizes)])
        self.bags = sparse.csr_array((ones, features, ends), (len(sizes), len(names)))[:, kept]
        firsts = np.cumsum([0, *(len(block.sizes) for block in coded)])
        index = np.vstack([block.uses + first for block, first in zip(coded, firsts, strict=False)])
        filled = np.diff(self.bags.indptr)[index] > 0
        cells = (index * len(self.roles) + [self.roles.index(r) for r in coded[0].roles])[filled]
        ends = np.concatenate([[0], np.cumsum(filled.sum(axis=1))])
        self.links = sparse.csr_array(
            (np.ones(len(cells), np.float32), cells.astype(np.int32), ends.astype(np.int32)),
            (len(index), len(sizes) * len(self.roles)),
        )

    def weights(self, flat: Floats) -> Any:
        return flat.reshape(-1, len(self.roles)).astype(np.float32) * self.scale

    def scores(self, flat: Floats) -> Any:
        return self.links @ (self.bags @ self.weights(flat)).ravel()

    def gradient(self, slopes: Any) -> Any:
        by_bag = (self.links.T @ slopes).reshape(-1, len(self.roles))
        return ((self.bags.T @ by_bag) * self.scale).ravel()


def _trusted(coded: list[Coded], sites: list[str], width: int) -> tuple[Ints, Any]:
    """The features that recur, and how far to trust each. No single page's words are kept."""
    pages, spread = np.zeros(width, int), np.zeros(width, int)
    by_site = defaultdict(list)
    for block, site in zip(coded, sites, strict=True):
        pages[block.features] += 1
        by_site[site].append(block.features)
    for features in by_site.values():
        spread[np.concatenate(features)] += 1
    kept = np.flatnonzero(pages >= MIN_PAGES)
    scale = np.where(spread[kept] >= min(2, len(by_site)), 1, ONE_SITE_SCALE)
    return kept, scale.astype(np.float32)[:, None]


class _Loss:
    """The loss. Each label, with all of its occurrences, competes with its page's wrong candidates.

    "No answer" scores zero and competes too. It also has to beat the wrong candidates, as it
    would if the page lacked the field: that is how pages that all have a field teach its absence.
    A label's shown occurrences, and those in data, also compete apart, since other sites have
    only one kind. No site weighs more than `SITE_PAGES` pages, however many it has.
    """

    def __init__(self, samples: Sequence[CodedPage], absence: float) -> None:
        marks = np.concatenate([sample.marks for sample in samples])
        pages = np.repeat(np.arange(len(samples)), [len(sample.marks) for sample in samples])
        sites = Counter(sample.site for sample in samples)
        weights = np.array([min(1.0, SITE_PAGES / sites[sample.site]) for sample in samples])
        weights /= weights.mean()
        self.wrong, right = np.flatnonzero(marks == WRONG), np.flatnonzero(marks >= 0)
        self.wrong_pages = pages[self.wrong]
        self.boosts = np.array([sample.boost for sample in samples])[self.wrong_pages]
        width = 3 * (marks.max(initial=0) + 1)
        pooled = (pages * width + 3 * marks)[right]
        shown = np.concatenate([sample.shown for sample in samples])[right]
        self.right = np.concatenate([right, right])
        labels, self.labels = np.unique([*pooled, *(pooled + 1 + shown)], return_inverse=True)
        self.label_pages = labels // width
        counts = np.bincount(self.label_pages, labels % 3 == 0, len(samples))
        self.label_weights = (weights / counts.clip(1) ** 0.5)[self.label_pages] / 2
        self.absence = weights * np.where(counts, absence, 1.0)

    def loss(self, scores: Floats) -> tuple[float, Any]:
        """The loss, and its slope by each score."""
        scores = scores.clip(-200, 200)
        wrong, right = np.exp(scores[self.wrong] + self.boosts), np.exp(scores[self.right])
        rivals = 1 + np.bincount(self.wrong_pages, wrong, len(self.absence))
        pooled = np.bincount(self.labels, right, len(self.label_pages))
        totals = pooled + rivals[self.label_pages]
        loss = self.label_weights @ np.log(totals / pooled) + self.absence @ np.log(rivals)
        pulls = self.label_weights / totals
        pushes = np.bincount(self.label_pages, pulls, len(rivals)) + self.absence / rivals
        slopes = np.zeros(len(scores), np.float32)
        slopes[self.wrong] = wrong * pushes[self.wrong_pages]
        np.add.at(slopes, self.right, right * (pulls - self.label_weights / pooled)[self.labels])
        return float(loss), slopes


class Settings(NamedTuple):
    """The weights of the loss's parts, and the most steps taken.

    `solo` makes each block also rank the candidates alone. Otherwise one strong cue leaves the
    others untrained, and they are all there is on a site that lacks it.
    """

    penalty: float
    absence: float
    solo: float
    steps: int


def fit(samples: Sequence[CodedPage], coder: Coder, settings: Settings) -> Scorer:
    sites = [sample.site for sample in samples]
    designs = {
        name: _Design([sample.blocks[name] for sample in samples], sites, list(numbers))
        for name, numbers in coder.numbers.items()
    }
    criterion = _Loss(samples, settings.absence)
    cuts = np.cumsum([design.size for design in designs.values()])

    panels = np.ones((1, len(designs)), np.float32)
    if settings.solo:
        panels = np.vstack([panels, np.eye(len(designs), dtype=np.float32)])
    votes = np.array([1, *[settings.solo] * (len(panels) - 1)], np.float32)
    penalty = settings.penalty

    def objective(flat: Floats) -> tuple[float, Floats]:
        *parts, biases = np.split(flat, cuts)
        scores = np.array([d.scores(p) for d, p in zip(designs.values(), parts, strict=True)])
        losses, slopes = zip(*map(criterion.loss, panels @ scores + biases[:, None]), strict=True)
        pulls = np.array(slopes) * votes[:, None]
        gradients = map(_Design.gradient, designs.values(), panels.T @ pulls)
        gradient = np.concatenate([*gradients, pulls.sum(axis=1)])
        return votes @ losses + penalty / 2 * float(flat @ flat), gradient + penalty * flat

    options = {"maxiter": settings.steps, "ftol": 1e-4, "maxcor": 6}
    start = np.zeros(cuts[-1] + len(panels))
    best = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    *parts, bias = np.split(best, cuts)
    tables = {
        name: WeightTable(design.names, design.roles, design.weights(part).astype(float))
        for (name, design), part in zip(designs.items(), parts, strict=True)
    }
    return Scorer(tables, float(bias[0]))


def average(scorers: Sequence[Scorer], floor: float) -> Scorer:
    """The mean of some scorers, without the features whose weights are all under a floor."""
    tables = {}
    for kind, table in Scorer.stacked(scorers).tables.items():
        weights = table.weights.mean(axis=2).round(3) + 0  # The sum drops the sign of a zero.
        kept = np.flatnonzero(np.abs(weights).max(axis=1) >= floor)
        tables[kind] = WeightTable([table.names[row] for row in kept], table.roles, weights[kept])
    return Scorer(tables, round(sum(scorer.bias for scorer in scorers) / len(scorers), 3))
