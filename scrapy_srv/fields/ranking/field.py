"""One field's answer: the likeliest value, or the likely items of a list in their order."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from scrapy_srv.fields.ranking.calibrator import Calibrator
from scrapy_srv.fields.ranking.candidates import CandidateOptions, Span
from scrapy_srv.fields.ranking.cascade import Cascade, Ranking
from scrapy_srv.fields.ranking.features import PageFeatures
from scrapy_srv.fields.ranking.linear import Floats
from scrapy_srv.fields.ranking.passages import Passages
from scrapy_srv.fields.ranking.pooling import PooledValue
from scrapy_srv.schema.spec import Answer, FieldSpec
from scrapy_srv.utils.trees import sigmoid

IN_LIST = 0.4
"""The chance at which a value joins a list. Under a half, since a missing value is an error too."""
UNDERSTATEMENT = 0.7
"""The calibrator learned from scorers that had fewer pages than the final one. On unseen sites that
leaves a middling best chance about a tenth too low, and a high one as it is."""
CUES = 6


@dataclass(frozen=True)
class FieldRanker:
    spec: FieldSpec
    cascade: Cascade
    calibrator: Calibrator

    def __post_init__(self) -> None:
        options = self.cascade.options
        if (options.form, options.many) != (self.spec.form, self.spec.shape == "many"):
            raise ValueError(f"{self.spec.name!r} was fitted in another form or shape")
        self.cascade.check()

    def answer(self, view: PageFeatures, prefiltered: Floats, doubt: float) -> Answer:
        held = self.cascade.rank(view, prefiltered)
        if held is None:
            return Answer(self.spec.empty(), 0.0, notes=("Nothing on the page could be a value.",))
        many, passages = self.spec.shape == "many", view.passages
        ranked = self._ranked(held, doubt)
        chosen = _apart(ranked, passages) if many else ranked[:1]
        places = _listed(chosen, passages, self.cascade.options)
        values = [place.value for place in places]
        elements = [passages.element_at(place.row) for place in places]
        matched, missed = self._cues(view, held, chosen[0])
        taken = set(chosen)
        others = [value for value in ranked if value not in taken][:3]
        notes = [f"Runner-up: {value.best.value!r:.80} ({value.chance:.2f})." for value in others]
        return Answer(
            values if many else values[0],
            fmean(value.chance for value in chosen),
            matched,
            missed,
            elements if many else elements[0],
            (*["The page is unlike the taught ones."] * (doubt > 1), *notes),
            tuple((v.best.value, v.chance) for v in ranked) if many else (),
        )

    def describe(self) -> list[str]:
        rules = [line for own in self.cascade.rule_sets for line in own.describe(self.spec.name)]
        cues = [f"{weight:+.2f}  {cue}" for cue, weight in self.cascade.scorer.strongest(20)]
        return [*rules, "% the ranker's strongest features\n" + "\n".join(cues)]

    def _ranked(self, held: Ranking, doubt: float) -> list[PooledValue]:
        chances = sigmoid(self.calibrator.log_odds(held.measures) - doubt)
        if self.spec.shape == "one":
            chances /= max(1, chances.sum())
        best = chances.argmax()
        chances[best] += UNDERSTATEMENT * chances[best] * (1 - chances[best]) ** 2
        for value, chance in zip(held.pooled_values, chances.tolist(), strict=True):
            value.chance = chance
        return sorted(held.pooled_values, key=lambda value: -value.chance)

    def _cues(
        self, view: PageFeatures, held: Ranking, value: PooledValue
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The weightiest features for a value, with the rules that it matches, and against it."""
        terms = self.cascade.scorer.terms(held.blocks, value.number)
        cues = sorted(terms, key=terms.__getitem__)
        good = [cue for cue in cues[: -CUES - 1 : -1] if terms[cue] > 0]
        rules = self.cascade.matching_rules(view, value.best)[:2]
        return (*good, *rules), tuple(f"not {cue}" for cue in cues[: CUES // 2] if terms[cue] < 0)


def _as_written(value: PooledValue, passages: Passages, declared: bool = False) -> Span:
    """A value's best occurrence outside a URL, which may have changed its case.

    With `declared`, the spelling in the page's metadata goes before the one that it shows.
    """
    written = (
        candidate
        for candidate in value.occurrences
        if not (datum := passages.datum_at(candidate.row)) or "://" not in datum.text
    )
    return min(written, key=lambda c: declared and c.row < passages.visible, default=value.best)


def _apart(ranked: list[PooledValue], passages: Passages) -> list[PooledValue]:
    """The likely values that overlap no likelier one, or else the likeliest alone."""
    chosen: list[PooledValue] = []
    taken: dict[int, bytearray] = {}
    for value in ranked:
        if chosen and value.chance < IN_LIST:
            break
        row, start, end = value.best.row, value.best.start, value.best.end
        datum = passages.datum_at(row)
        source = row if datum else -1
        if source not in taken:
            taken[source] = bytearray(len(datum.text if datum else passages.text))
        if taken[source].find(1, start, end) < 0:
            taken[source][start:end] = b"\1" * (end - start)
            chosen.append(value)
    return chosen


def _listed(chosen: list[PooledValue], passages: Passages, options: CandidateOptions) -> list[Span]:
    """The values as the look-alikes that have most of them give them. Only whole items repeat."""
    if len(chosen) == 1:
        return [_as_written(chosen[0], passages, options.declared)]
    kin = passages.kin
    homes = Counter(k for v in chosen for k in dict.fromkeys(kin[c.row] for c in v.occurrences))
    home = homes.most_common(1)[0][0]

    def at_home(candidate: Span) -> bool:
        return kin[candidate.row] == home and (candidate.whole or options.cuts)

    def position(candidate: Span) -> tuple[int, int]:
        return max(candidate.row, passages.visible - 1), candidate.start

    groups = [
        sorted(filter(at_home, value.occurrences), key=position) or [_as_written(value, passages)]
        for value in chosen
    ]
    # Where most values recur, the page has the list twice.
    copied = options.cuts or 2 * sum(len(group) > 1 for group in groups) > len(groups)
    return sorted((c for group in groups for c in (group[:1] if copied else group)), key=position)
