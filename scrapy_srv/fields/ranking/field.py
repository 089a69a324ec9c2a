"""One field's way from a page to an answer."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from scrapy_srv.fields.forms import Scalar
from scrapy_srv.fields.ranking.candidates import Candidate, Habits, candidates_in
from scrapy_srv.fields.ranking.features import View
from scrapy_srv.fields.ranking.linear import Blocks, Floats, Scorer
from scrapy_srv.fields.ranking.pooling import Finalist, Judge, measure, pool
from scrapy_srv.fields.ranking.sieve import shortlist
from scrapy_srv.fields.spec import Answer, FieldSpec

IN_LIST = 0.4
"""The chance at which a value joins a list. Under a half, since a missing value is an error too."""
CUES = 6


class Contest(NamedTuple):
    """What became of one field's candidates on one page."""

    candidates: list[Candidate]
    blocks: Blocks
    finalists: list[Finalist]
    measures: Floats


def sift(view: View, sieve: Scorer, habits: Habits) -> tuple[Floats, list[int]]:
    """Every row's score, and the shortlist."""
    scores = sieve.scores(view.sieve_blocks)
    return scores, shortlist(view.passages, scores, many=habits.many).tolist()


def contest(view: View, sieve: Scorer, scorer: Scorer, habits: Habits) -> Contest | None:
    sieved, rows = sift(view, sieve, habits)
    candidates = candidates_in(view.passages, rows, habits)
    if not candidates:
        return None
    blocks = view.blocks(candidates, habits)
    scores = scorer.scores(blocks)
    finalists = pool(candidates, scores, habits)
    measures = measure(finalists, candidates, scores, view.passages, sieved, habits)
    return Contest(candidates, blocks, finalists, measures)


@dataclass(frozen=True)
class FieldRanker:
    spec: FieldSpec
    habits: Habits
    sieve: Scorer
    scorer: Scorer
    judge: Judge

    def answer(self, view: View) -> Answer:
        held = contest(view, self.sieve, self.scorer, self.habits)
        if held is None:
            return Answer(self.spec.empty(), 0.0, notes=("Nothing on the page could be a value.",))
        for value, chance in zip(held.finalists, self.judge.chances(held.measures), strict=True):
            value.chance = float(chance)
        ranked = sorted(held.finalists, key=lambda value: -value.chance)
        chosen = _apart(ranked, view) if self.habits.many else ranked[:1]
        terms = self.scorer.terms(held.blocks, chosen[0].members[0])
        cues = sorted(terms, key=terms.__getitem__)
        taken = {value.best.key for value in chosen}
        others = [value for value in ranked if value.best.key not in taken][:3]
        places = _in_order(chosen, view)
        values = [self._typed(place.value) for place in places]
        elements = [view.passages.element_at(place.row) for place in places]
        return Answer(
            values if self.habits.many else values[0],
            float(np.mean([value.chance for value in chosen])),
            matched=tuple(cue for cue in cues[: -CUES - 1 : -1] if terms[cue] > 0),
            missed=tuple(f"not {cue}" for cue in cues[: CUES // 2] if terms[cue] < 0),
            elements=elements if self.habits.many else elements[0],
            notes=tuple(f"Runner-up: {v.best.value!r:.80} ({v.chance:.2f})." for v in others),
        )

    def _typed(self, value: Scalar) -> Scalar:
        whole = self.spec.whole and isinstance(value, float) and value.is_integer()
        return int(value) if whole else value

    def to_data(self) -> dict[str, Any]:
        parts = {name: getattr(self, name).to_data() for name in ("judge", "scorer", "sieve")}
        return {"habits": asdict(self.habits), **parts}

    @classmethod
    def from_data(cls, data: Any, spec: FieldSpec) -> Self:
        sieve, scorer = Scorer.from_data(data["sieve"]), Scorer.from_data(data["scorer"])
        return cls(spec, Habits(**data["habits"]), sieve, scorer, Judge.from_data(data["judge"]))


def _apart(ranked: list[Finalist], view: View) -> list[Finalist]:
    """The likely values that overlap no likelier one, or else the likeliest alone."""
    chosen: list[Finalist] = []
    taken: dict[int, bytearray] = {}
    for value in ranked:
        if chosen and value.chance < IN_LIST:
            break
        _, _, _, row, start, end, *_ = value.best
        datum = view.passages.datum_at(row)
        source = row if datum else -1
        if source not in taken:
            taken[source] = bytearray(len(datum.text if datum else view.passages.text))
        if taken[source].find(1, start, end) < 0:
            taken[source][start:end] = b"\1" * (end - start)
            chosen.append(value)
    return chosen


def _in_order(chosen: list[Finalist], view: View) -> list[Candidate]:
    visible = view.passages.visible
    return sorted((v.best for v in chosen), key=lambda c: (max(c.row, visible - 1), c.start))
