"""Fit word weights, trees and a calibrator, each on what the last made of unseen sites."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scrapy_srv.fields.batches import in_batches
from scrapy_srv.fields.estimators import (
    Task,
    Vocabulary,
    by_region,
    fit_confidence,
    fit_folds,
    fit_trees,
    held_out,
    site_folds,
    site_weights,
)
from scrapy_srv.fields.main_text.features import Lines
from scrapy_srv.fields.main_text.labels import shares_in
from scrapy_srv.fields.main_text.stage import TextModel, choose, readable, why_unreadable
from scrapy_srv.fields.scorers import Words
from scrapy_srv.page.blocks import Floats
from scrapy_srv.schema.report import Progress
from scrapy_srv.schema.spec import Example
from scrapy_srv.utils.trees import Trees, sigmoid
from scrapy_srv.values.matching import words_of

FOLDS, WORD_FOLDS = 3, 5
ROWS_PER_PAGE = 100
TREES = 120
MIN_FOUND = 0.5
"""A page teaches nothing unless it shows this share of its label's words."""


class Sample(NamedTuple):
    """`targets` has the share of each line that is in the label, and `found` that of the label."""

    lines: Lines
    targets: Floats
    site: str
    found: float = 1.0

    def overlap(self, chosen: Any) -> float:
        sizes = self.lines.sizes
        wanted = self.targets @ sizes / self.found
        return float(2 * (self.targets @ (sizes * chosen)) / (sizes @ chosen + wanted))


def read_samples(name: str, examples: Sequence[Example], progress: Progress) -> list[Sample | None]:
    """A sample of each example, or None if its label is not on its page."""
    work = partial(_read_batch, name)
    batches = in_batches(work, examples, "Finding long texts", progress, pages=len(examples))
    return [sample for batch in batches for sample in batch]


def _read_batch(name: str, examples: Sequence[Example]) -> list[Sample | None]:
    return [_sample(example, example.labels[name] or "") for example in examples]


def _sample(example: Example, label: str) -> Sample | None:
    page = readable(example.parse())
    if why_unreadable(page):
        return None
    by_line, wanted = [*map(words_of, page.blocks.lines)], words_of(label)
    targets = shares_in(wanted, by_line)
    found = float(targets @ [*map(len, by_line)]) / len(wanted) if wanted else 1.0
    return Sample(Lines.of(page), targets, example.site, found) if found >= MIN_FOUND else None


def fit(samples: Sequence[Sample], progress: Progress) -> TextModel:
    sites = [sample.site for sample in samples]
    markup, openings, rows = _fit_all_words(samples)
    measures, overlaps = [[0.0]] * len(samples), np.zeros(len(samples))
    for done, (taught, tested) in enumerate(held_out(site_folds(sites, FOLDS)), 1):
        trees = _fit_trees([(samples[n], rows[n]) for n in taught])
        for n in tested:
            chosen, measures[n] = choose(sigmoid(trees.margins(rows[n])), samples[n].lines)
            overlaps[n] = samples[n].overlap(chosen)
        progress("Fitting long texts", done, FOLDS)
    return TextModel(
        markup,
        openings,
        _fit_trees([*zip(samples, rows, strict=True)]),
        fit_confidence(np.array(measures), overlaps, sites),
    )


def _region_tasks(sample: Sample, styles: Any) -> tuple[Task, Task, Task]:
    """Whether a region is in the text: at all, given that its parent is, and as to its prose."""
    lines, regions = sample.lines, sample.lines.regions
    members = by_region(lines.owners, lines.styles, regions.root + 1)
    rows, sizes = members @ styles, regions.totals(lines.sizes + 1)
    inside = regions.totals((lines.sizes + 1) * sample.targets)
    is_major = inside > 0.3 * inside[regions.root]
    prose = regions.totals(lines.prose)

    def task(targets: Floats, amounts: Floats) -> Task:
        kept = np.flatnonzero(amounts)
        weights = np.sqrt(amounts[kept].clip(0, 3000))
        return Task(rows[kept], targets[kept].clip(0, 1), 30 * weights / (weights.sum() + 30))

    return (
        task(inside / sizes, sizes),
        task(np.maximum(inside / sizes, is_major), sizes * is_major[regions.parents]),
        task(
            np.maximum(regions.totals(lines.prose * sample.targets) / prose.clip(1), is_major),
            prose * (prose > 1),
        ),
    )


def _line_tasks(sample: Sample, rows: Any) -> tuple[Task, Task]:
    """Whether a line is in the text, and whether the text goes on after a short line."""
    targets, sizes = sample.targets, sample.lines.sizes + 10
    weights = np.full(len(targets), 100 / (len(targets) + 100))
    ahead, room = (np.convolve(own, np.ones(6))[5:] for own in (targets * sizes, sizes))
    kept = np.flatnonzero((np.cumsum(targets) > 1) & (sample.lines.sizes < 60))
    return Task(rows, targets, weights), Task(
        rows[kept], (ahead / room)[kept].clip(0, 1), weights[kept]
    )


def _fit_all_words(samples: Sequence[Sample]) -> tuple[Words, Words, list[Any]]:
    """The weights of markup and of opening words, and each page's rows as if its site were new."""
    sites = [sample.site for sample in samples]
    folds = site_folds(sites, WORD_FOLDS)
    markup = Vocabulary([sample.lines.markup for sample in samples], sites)
    openings = Vocabulary([sample.lines.openings for sample in samples], sites)
    styles = [markup.matrix(sample.lines.markup) for sample in samples]
    starts = [openings.matrix(sample.lines.openings) for sample in samples]
    by_markup, by_opening = (
        np.stack([fit_folds(own, folds, WORD_FOLDS) for own in zip(*tasks, strict=True)], axis=2)
        for tasks in (map(_region_tasks, samples, styles), map(_line_tasks, samples, starts))
    )
    rows = [
        sample.lines.rows(style @ by_markup[fold], start @ by_opening[fold])
        for sample, style, start, fold in zip(samples, styles, starts, folds, strict=True)
    ]
    return markup.weighted(by_markup[-1]), openings.weighted(by_opening[-1]), rows


def _fit_trees(pages: Sequence[tuple[Sample, Any]]) -> Trees:
    """Trees from a draw of each page's lines. A longer line counts for more, and pages alike."""
    chance, drawn = np.random.default_rng(0), []
    shares = site_weights([sample.site for sample, _ in pages])
    for (sample, rows), share in zip(pages, shares, strict=True):
        costs = (sample.lines.sizes + 10) ** 0.7
        weights = costs / max(sample.targets @ costs + 100, costs.sum() / 4)
        odds = (ROWS_PER_PAGE * costs / costs.sum()).clip(0, 1)
        kept = chance.random(len(odds)) < odds
        drawn.append((rows[kept], sample.targets[kept], (share * weights / odds)[kept]))
    table, targets, weights = map(np.concatenate, zip(*drawn, strict=True))
    leaf = int(np.clip(len(table) // 300, 5, 200))
    return fit_trees(table, targets, weights, max_iter=TREES, max_depth=5, min_samples_leaf=leaf)
