"""Scoring a model, or the learner itself, beside the baselines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapy_srv.errors import ExamplesError, TrainingError
from scrapy_srv.evaluation.baselines import Rote, TaggedPage, expected_guess
from scrapy_srv.evaluation.outcomes import RawExample, ScoredAnswer, all_checked, judge
from scrapy_srv.evaluation.scores import Scores, results_of
from scrapy_srv.evaluation.splits import Plan, Split
from scrapy_srv.model.model import MIN_CONFIDENCE, Model
from scrapy_srv.schema.report import Progress, no_progress
from scrapy_srv.training import train

CURVE_SPLITS = 3
"""A learning curve is drawn from this many splits at most, which bounds its cost."""


@dataclass(frozen=True)
class Evaluation:
    """Predictions are pooled over all splits. `learning_curve` is by the number of pages taught."""

    method: str
    min_confidence: float
    scores: Scores
    guess: dict[str, float | None]
    rote: Scores = field(default_factory=Scores)
    learning_curve: dict[int, Scores] = field(default_factory=dict)
    notes: Sequence[str] = ()


def evaluate_model(
    model: Model,
    examples: Sequence[RawExample],
    *,
    min_confidence: float = MIN_CONFIDENCE,
    exact: bool = False,
    progress: Progress = no_progress,
) -> Evaluation:
    """Score a trained model. The figures flatter it if it was taught with these pages."""
    run = _Run(all_checked(examples), min_confidence, exact, progress)
    scores = Scores.of(run.test(model, range(len(examples)), "Scoring"))
    if not scores:
        raise ExamplesError(
            'no example has "fields" or "images" to score the model on. '
            "If these are a spider's items, use --feed."
        )
    known = {*model.fields, *(("images", "lead_image") if model.image_filter else ())}
    notes = [f"The model was not taught {name!r}." for name in scores if name not in known]
    method = f"model {model.version} on {len(examples)} page(s)"
    guess = _guesses(scores, run.tagged())
    return Evaluation(method, min_confidence, scores, guess, notes=[*notes, *run.notes])


def cross_validate(
    examples: Sequence[RawExample],
    plan: Plan,
    *,
    min_confidence: float = MIN_CONFIDENCE,
    exact: bool = False,
    learning_curve: bool = False,
    progress: Progress = no_progress,
    **training: Any,
) -> Evaluation:
    """Train and test on each split. Other keywords go to `scrapy_srv.train`."""
    run = _Run(all_checked(examples), min_confidence, exact, progress, training)
    outcomes = [
        run.trial(split, f"Split {number} of {len(plan.splits)}")
        for number, split in enumerate(plan.splits, 1)
    ]
    if len(run.failures) == len(plan.splits):
        raise run.failures[0]
    notes = [f"A split counts as unanswered: {error}" for error in run.failures]
    curve = _learning_curve(run, plan.splits, outcomes) if learning_curve else {}
    scores = Scores.of(outcome for part in outcomes for outcome in part)
    if not scores:
        raise ExamplesError("none of the pages left to test on has a label")
    pages = run.tagged()
    rote = Scores.of(it for split in plan.splits for it in _rote(pages, split, min_confidence))
    guess = _guesses(scores, [pages[number] for split in plan.splits for number in split.tested])
    return Evaluation(plan.method, min_confidence, scores, guess, rote, curve, [*notes, *run.notes])


@dataclass
class _Run:
    """The examples and options of one evaluation, and what went wrong on the way."""

    examples: Sequence[RawExample]
    min_confidence: float
    exact: bool
    progress: Progress
    training: dict[str, Any] = field(default_factory=dict)
    failures: list[TrainingError] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)

    def trial(self, split: Split, stage: str) -> list[ScoredAnswer]:
        def report(step: str, done: int, total: int) -> None:
            self.progress(f"{stage}: {step.lower()}", done, total)

        taught = [self.examples[number] for number in split.taught]
        try:
            model = train(taught, progress=report, **self.training)
        except TrainingError as error:
            self.failures.append(error)
            return [it for number in split.tested for it in judge(self.examples[number], None)]
        return self.test(model, split.tested, f"{stage}: scoring")

    def test(self, model: Model, numbers: Sequence[int], stage: str) -> list[ScoredAnswer]:
        outcomes: list[ScoredAnswer] = []
        results = results_of(model, (self.examples[n] for n in numbers), self.min_confidence)
        for done, (example, result) in enumerate(results, 1):
            if result is None:
                self.notes[f"{example['url']} is refused, and counts as unanswered."] = None
            outcomes += judge(example, result, self.exact)
            self.progress(stage, done, len(numbers))
        return outcomes

    def tagged(self) -> list[TaggedPage]:
        pages = []
        for done, example in enumerate(self.examples, 1):
            pages.append(TaggedPage(example))
            self.progress("Baselines", done, len(self.examples))
        return pages


def _learning_curve(
    run: _Run, splits: Sequence[Split], outcomes: Sequence[list[ScoredAnswer]]
) -> dict[int, Scores]:
    """The same test pages, after teaching with a half, a quarter, and so on down to one page."""
    used = range(0, len(splits), -(-len(splits) // CURVE_SPLITS))
    sizes = [len(splits[number].taught) for number in used]
    curve = {round(sum(sizes) / len(sizes)): Scores.of(it for n in used for it in outcomes[n])}
    size = min(sizes)
    while size > 1:
        size = -(-size // 2)
        shorter = (Split(splits[n].taught[:size], splits[n].tested) for n in used)
        stage = f"Learning curve at {size} page(s)"
        curve[size] = Scores.of(it for split in shorter for it in run.trial(split, stage))
    return dict(sorted(curve.items()))


def _rote(
    pages: Sequence[TaggedPage], split: Split, min_confidence: float
) -> Iterable[ScoredAnswer]:
    taught, tested = ([pages[number] for number in side] for side in split)
    for name in dict.fromkeys(name for page in tested for name in page.instances):
        rote = Rote(name, taught)
        yield from (rote.judge(page, min_confidence) for page in tested if name in page.instances)


def _guesses(names: Iterable[str], pages: Sequence[TaggedPage]) -> dict[str, float | None]:
    return {name: expected_guess(name, pages) for name in names}
