"""Take all fields through their trainers, parsing each page once a stage and keeping no tree."""

from collections.abc import Iterator, Sequence
from functools import partial

from threadpoolctl import threadpool_limits

from scrapy_srv.fields.batches import in_batches
from scrapy_srv.fields.ranking.features import FeatureOptions, PageFeatures
from scrapy_srv.fields.ranking.field import FieldRanker
from scrapy_srv.fields.ranking.kind import Kind, Traits
from scrapy_srv.fields.ranking.labels import RowFinder
from scrapy_srv.fields.ranking.survey import survey
from scrapy_srv.fields.ranking.trainer import FieldTrainer, assign_folds, can_fit
from scrapy_srv.fields.ranking.training_set import TrainingPage, TrainingSet
from scrapy_srv.fields.srv import features_of, project_features
from scrapy_srv.schema.labels import split_negatives
from scrapy_srv.schema.report import Progress
from scrapy_srv.schema.spec import Example, FieldSpec


def train_fields(
    specs: dict[str, FieldSpec], examples: Sequence[Example], feature_set: str, progress: Progress
) -> tuple[FeatureOptions, dict[str, FieldRanker], Kind | None]:
    examples, negatives = split_negatives(examples)
    reach, options, lexicon = survey(specs, examples)
    own = project_features()
    reading = FeatureOptions(
        reach, lexicon, tuple(feature.name for feature in own if not feature.relational)
    )
    features = features_of(feature_set)
    trainers = [
        FieldTrainer(
            specs[n],
            chosen,
            assign_folds(examples, n),
            features if chosen.running or own else (),
        )
        for n, chosen in options.items()
    ]
    traits: dict[int, Traits] = {}
    numbered = [*enumerate(examples)]

    def collect(stage: str) -> list[tuple[FieldTrainer, TrainingSet]]:
        work, sets = partial(_collect, trainers, reading), [TrainingSet() for _ in trainers]
        for batch, seen in in_batches(work, numbered, stage, progress, pages=len(examples)):
            traits.update(seen)
            for earlier, later in zip(sets, batch, strict=True):
                earlier.extend(later)
        return list(zip(trainers, sets, strict=True))

    def fit(reading_stage: str, stage: str) -> Iterator[tuple[FieldTrainer, TrainingSet]]:
        ready = [(trainer, data) for trainer, data in collect(reading_stage) if can_fit(data)]
        trainers[:] = [trainer for trainer, _ in ready]
        for done, pair in enumerate(ready, 1):
            yield pair
            progress(stage, done, len(ready))

    with threadpool_limits(1):
        for trainer, data in fit("Reading passages", "Fitting prefilters"):
            trainer.fit_prefilters(data)
        for trainer, data in fit("Reading candidates", "Fitting rankers"):
            trainer.fit_scorers(data)
            trainer.fit_rules(data, lambda number: PageFeatures(examples[number].parse(), reading))
        fields = {c.spec.name: c.finish(own) for c, own in collect("Calibrating") if own.measures}
    several = len({example.site for example in examples}) > 2
    groups = [(examples[n].site if several else str(n), seen) for n, seen in traits.items()]
    prefilters = [field.cascade.prefilter for field in fields.values()]
    # Where pages of another kind were taught, a gate tells them apart before the ranker is asked.
    kind = Kind.learn(groups, prefilters) if fields and not negatives else None
    return reading, fields, kind


def _collect(
    trainers: list[FieldTrainer], reading: FeatureOptions, examples: Sequence[tuple[int, Example]]
) -> tuple[list[TrainingSet], dict[int, Traits]]:
    """Each trainer's set from some pages and, at first, the traits of those with a value."""
    sets, traits = [TrainingSet() for _ in trainers], {}
    for number, example in examples:
        if not any(number in trainer.folds for trainer in trainers):
            continue
        view = PageFeatures(example.parse(), reading)
        finder = RowFinder(view.passages)
        for trainer, own in zip(trainers, sets, strict=True):
            if number in trainer.folds:
                labels = example.values(trainer.spec.name)
                trainer.collect(
                    TrainingPage(number, example, view, finder, trainer.folds[number], labels), own
                )
                if labels and not trainer.prefilters and number not in traits:
                    traits[number] = Traits.of(view)
    return sets, traits
