"""Take all fields through their courses, parsing each page once a stage and keeping no tree."""

from collections.abc import Callable, Iterator, Sequence

from threadpoolctl import threadpool_limits

from scrapy_srv.fields.ranking.course import Course, Study, assign_folds
from scrapy_srv.fields.ranking.features import Reading, View
from scrapy_srv.fields.ranking.field import FieldRanker
from scrapy_srv.fields.ranking.kind import Kind, Traits
from scrapy_srv.fields.ranking.labels import Finder
from scrapy_srv.fields.ranking.survey import survey
from scrapy_srv.fields.spec import FieldSpec, Lesson
from scrapy_srv.fields.srv import features_of, project_features
from scrapy_srv.report import Progress


def train_fields(
    specs: dict[str, FieldSpec], lessons: Sequence[Lesson], feature_set: str, progress: Progress
) -> tuple[Reading, dict[str, FieldRanker], Kind | None]:
    reach, habits, lexicon = survey(specs, lessons)
    own = project_features()
    reading = Reading(reach, lexicon, tuple(feature for feature in own if not feature.relational))
    features = features_of(feature_set)
    courses = [
        Course(specs[n], habit, assign_folds(lessons, n), features if habit.running or own else ())
        for n, habit in habits.items()
    ]

    def study(stage: str, step: Callable[[Course, Study], None]) -> Iterator[Study]:
        for number, lesson in enumerate(lessons):
            if concerned := [course for course in courses if number in course.folds]:
                view = View(lesson.parse(), reading)
                page = Study(number, lesson, view, Finder(view.passages))
                for course in concerned:
                    step(course, page)
                yield page
            progress(stage, number + 1, len(lessons))

    def fit(stage: str, step: Callable[[Course], None]) -> None:
        courses[:] = [course for course in courses if course.can_fit()]
        for done, course in enumerate(courses, 1):
            step(course)
            progress(stage, done, len(courses))

    several = len({lesson.site for lesson in lessons}) > 2
    with threadpool_limits(1):
        traits = [
            (page.lesson.site if several else str(page.number), Traits.of(page.view))
            for page in study("Reading passages", Course.study_passages)
            if any(map(page.lesson.values, specs))
        ]
        fit("Fitting sieves", Course.fit_sieves)
        for _ in study("Reading candidates", Course.study_candidates):
            pass
        fit("Fitting rankers", Course.fit_scorers)
        for _ in study("Calibrating", Course.study_finalists):
            pass
        fields = {course.spec.name: course.finish() for course in courses if course.measures}
    sieves = [field.stages.sieve for field in fields.values()]
    return reading, fields, Kind.learn(traits, sieves) if fields else None
