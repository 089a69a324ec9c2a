"""Say why each picture is kept or dropped, in the same way for every classifier."""

from collections.abc import Iterator

import numpy as np

from scrapy_srv.images.candidate import Candidate, candidates_of
from scrapy_srv.images.filter import ImageFilter, ScoredPicture
from scrapy_srv.images.scorer import ImageScorer
from scrapy_srv.images.table import Table, rule_against
from scrapy_srv.images.vocabulary import Weights, weigh
from scrapy_srv.page import Page
from scrapy_srv.utils.trees import Floats

REASONS = 4
MIN_EFFECT = 0.05


def explain(image_filter: ImageFilter, page: Page) -> str:
    candidates = candidates_of(page)
    if not candidates:
        return "The page shows no picture."
    scorer, adaptation = image_filter.scorer, image_filter.adaptation
    table = Table.of(candidates, scorer.features)
    verdicts = image_filter.verdicts(candidates)
    values = scorer.values(table)
    effects = _effects(scorer, values)
    cues = adaptation.cues(candidates) if adaptation else []
    lines = [
        f"{sum(verdict.kept for verdict in verdicts)} of {len(verdicts)} pictures kept, "
        f"at a threshold of {image_filter.threshold:g}, "
        f"with {'measured' if candidates[0].context.is_measured else 'estimated'} geometry."
    ]
    for index, verdict in sorted(enumerate(verdicts), key=lambda v: (not v[1].lead, -v[1].score)):
        c = candidates[index]
        lines.append(f"{_outcome(verdict):8}{verdict.score:.2f}  {verdict.url}")
        if rule := rule_against(c):
            notes = [f"against: {rule}"]
        else:
            words = {name: rows[index] for name, rows in table.words.items()}
            notes = list(_reasons(scorer, values[index], effects[index], words))
        if adaptation:
            notes += _site_notes(adaptation.relevance, cues[index])
        lines += [f"    {note}" for note in (*notes, *_company(c))]
    return "\n".join(lines)


def _outcome(verdict: ScoredPicture) -> str:
    return "lead" if verdict.lead else "kept" if verdict.kept else "dropped"


def _effects(scorer: ImageScorer, values: Floats) -> Floats:
    """Each feature's part in each picture's log odds, against a borderline picture's.

    It is the mean of what the feature adds alone and what it adds last, since a picture that
    fails in ten ways would not be saved by mending any one of them.
    """
    rows = scorer.scaler.rows(values)
    margins, borderline = scorer.relevance.margins, scorer.borderline
    span = margins(rows) - margins(borderline[None])
    effects = [
        span + margins(np.where(one, rows, borderline)) - margins(np.where(one, borderline, rows))
        for one in np.eye(rows.shape[1], dtype=bool)
    ]
    return np.column_stack(effects) / 2


def _reasons(
    scorer: ImageScorer, values: Floats, effects: Floats, words: dict[str, set[str]]
) -> Iterator[str]:
    def describe(column: int) -> str:
        name = scorer.columns[column]
        if name in scorer.vocabularies:
            shown = ", ".join(_strongest(scorer.vocabularies[name], words[name], effects[column]))
        else:
            shown = f"{round(values[column], 2):g}"
        return f"{name} = {shown or 'none'} ({effects[column]:+.1f})"

    for heading, sign in (("for", 1), ("against", -1)):
        strongest = np.argsort(-sign * effects, kind="stable")[:REASONS]
        if reasons := [describe(i) for i in strongest if sign * effects[i] >= MIN_EFFECT]:
            yield f"{heading}: {'; '.join(reasons)}"


def _strongest(weights: Weights, words: set[str], direction: float) -> list[str]:
    agreeing = sorted(word for word in words if weights.get(word, 0) * direction > 0)
    return sorted(agreeing, key=lambda word: -abs(weights[word]))[:3]


def _site_notes(weights: Weights, cues: set[str]) -> list[str]:
    total = weigh(weights, cues)
    if abs(total) < MIN_EFFECT:
        return []
    return [f"this site's labels ({total:+.1f}): {'; '.join(_strongest(weights, cues, total))}"]


def _company(c: Candidate) -> list[str]:
    others = c.context.looks[c.look] - 1
    return [f"judged together with {others} more of the same markup"] if others else []
