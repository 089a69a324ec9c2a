"""Take all fields through their courses, parsing each page once a stage and keeping no tree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from threadpoolctl import threadpool_limits

from scrapy_srv.fields.batches import in_batches
from scrapy_srv.fields.lessons import part_strangers
from scrapy_srv.fields.ranking.course import Course, assign_folds, can_fit
from scrapy_srv.fields.ranking.features import Reading, View
from scrapy_srv.fields.ranking.field import FieldRanker
from scrapy_srv.fields.ranking.kind import Kind, Traits
from scrapy_srv.fields.ranking.labels import Finder
from scrapy_srv.fields.ranking.strangers import fit_signs
from scrapy_srv.fields.ranking.studies import Notes, Study
from scrapy_srv.fields.ranking.survey import survey
from scrapy_srv.fields.spec import FieldSpec, Lesson
from scrapy_srv.fields.srv import features_of, project_features
from scrapy_srv.report import Progress


def train_fields(
    specs: dict[str, FieldSpec], lessons: Sequence[Lesson], feature_set: str, progress: Progress
) -> tuple[Reading, dict[str, FieldRanker], Kind | None]:
    lessons, strangers = part_strangers(lessons)
    reach, habits, lexicon = survey(specs, lessons)
    own = project_features()
    reading = Reading(reach, lexicon, tuple(feature for feature in own if not feature.relational))
    features = features_of(feature_set)
    courses = [
        Course(specs[n], habit, assign_folds(lessons, n), features if habit.running or own else ())
        for n, habit in habits.items()
    ]
    traits: dict[int, Traits] = {}
    numbered = [*enumerate(lessons)]

    def study(stage: str) -> list[tuple[Course, Notes]]:
        work, notes = partial(_study, courses, reading), [Notes() for _ in courses]
        for batch, seen in in_batches(work, numbered, stage, progress, pages=len(lessons)):
            traits.update(seen)
            for earlier, later in zip(notes, batch, strict=True):
                earlier.extend(later)
        return list(zip(courses, notes, strict=True))

    def fit(reading_stage: str, stage: str) -> Iterator[tuple[Course, Notes]]:
        ready = [(course, notes) for course, notes in study(reading_stage) if can_fit(notes)]
        courses[:] = [course for course, _ in ready]
        for done, pair in enumerate(ready, 1):
            yield pair
            progress(stage, done, len(ready))

    with threadpool_limits(1):
        for course, notes in fit("Reading passages", "Fitting sieves"):
            course.fit_sieves(notes)
        for course, notes in fit("Reading candidates", "Fitting rankers"):
            course.fit_scorers(notes)
            course.fit_rules(notes, lambda number: View(lessons[number].parse(), reading))
        fields = {c.spec.name: c.finish(own) for c, own in study("Calibrating") if own.measures}
    several = len({lesson.site for lesson in lessons}) > 2
    groups = [(lessons[n].site if several else str(n), seen) for n, seen in traits.items()]
    sieves = [field.stages.sieve for field in fields.values()]
    kind = Kind.learn(groups, sieves) if fields else None
    if kind and strangers:
        others = [(one.site, Traits.of(View(one.parse(), reading))) for one in strangers]
        kind = replace(kind, signs=fit_signs(groups, others))
    return reading, fields, kind


def _study(
    courses: list[Course], reading: Reading, lessons: Sequence[tuple[int, Lesson]]
) -> tuple[list[Notes], dict[int, Traits]]:
    """Each course's notes on some pages and, at first, the traits of those that have a value."""
    notes, traits = [Notes() for _ in courses], {}
    for number, lesson in lessons:
        if not any(number in course.folds for course in courses):
            continue
        view = View(lesson.parse(), reading)
        finder = Finder(view.passages)
        for course, own in zip(courses, notes, strict=True):
            if number in course.folds:
                labels = lesson.values(course.spec.name)
                course.study(Study(number, lesson, view, finder, course.folds[number], labels), own)
                if labels and not course.sieves and number not in traits:
                    traits[number] = Traits.of(view)
    return notes, traits
