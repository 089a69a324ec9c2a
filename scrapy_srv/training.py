"""Training: one call for one page or thousands, for fields, images or both."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from scrapy_srv.baseline import Baseline
from scrapy_srv.errors import ExamplesError, PageError, TrainingError
from scrapy_srv.fields.batches import in_batches
from scrapy_srv.fields.layouts.teaching import Course, teach
from scrapy_srv.fields.lessons import lesson_of, part_strangers
from scrapy_srv.fields.likeness.search import Likeness
from scrapy_srv.fields.ranking import Ranker
from scrapy_srv.fields.sites import SiteRules
from scrapy_srv.fields.spec import Extractor, FieldSpec, Lesson, site_of
from scrapy_srv.fields.srv import FEATURE_SETS, PlainExtractor
from scrapy_srv.fields.survey import survey
from scrapy_srv.model import Model, load
from scrapy_srv.report import LabelProblem, Progress, TrainingReport

if TYPE_CHECKING:
    from scrapy_srv.images import LabelledPage

RANKER_PAGES, RANKER_SITES = 8, 3
"""The least that a ranker is fitted on. It needs the sites only if layouts explain the pages."""

MANY_SITES = 20
"""Beyond this many sites, only those with several pages get a layout of their own."""

_EXPLAINED, _FLAWLESS = 0.8, 0.99
_BASELINE_PAGES = 12


def train(
    examples: Iterable[Mapping[str, Any]],
    *,
    base: Model | str | PathLike[str] | None = None,
    forms: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    plain: bool = False,
    feature_set: str = "modern",
    layouts: bool = True,
    image_options: Mapping[str, Any] | None = None,
) -> Model:
    """Learn whatever the examples label. `model.report` says what became of each label.

    `base` is a model that answers wherever the examples teach nothing better. `forms` overrides
    what the labels say of a field's form. `plain` runs SRV as published, with the token features
    of `feature_set`. Without `layouts`, the model keeps no rules for the taught sites themselves.
    """
    if feature_set not in FEATURE_SETS:
        raise TrainingError(
            f"the feature set {feature_set!r} is not one of {', '.join(FEATURE_SETS)}"
        )
    examples = list(examples)
    lessons = [lesson_of(example, number) for number, example in enumerate(examples, 1)]
    tell = progress or (lambda stage, done, total: None)
    start = base if isinstance(base, Model) else Model() if base is None else load(base)

    labelled = [_in_shapes_of(start, lesson) for lesson in lessons if lesson.labels]
    names = {name for lesson in labelled for name in lesson.labels}
    inherited = {n: s.form for n, s in start.fields.items() if n in names and s.shape != "records"}
    specs, labelled, report = survey(labelled, inherited | dict(forms or {}), tell)
    _check_shapes(specs, start)
    learnable = {name: spec for name, spec in specs.items() if report.fields[name].found}
    stages: list[Extractor] = []
    if learnable and plain:
        rules = PlainExtractor.train(learnable, labelled, feature_set=feature_set, progress=tell)
        known = {(p.url, p.field, str(p.label)) for p in report.problems}
        report.problems += [
            p for p in rules.problems if (p.url, p.field, str(p.label)) not in known
        ]
        stages = [rules]
    elif learnable:
        stages = _stages(learnable, labelled, start, feature_set, layouts, tell)
    for name, summary in report.fields.items():
        summary.rules = sum(len(stage.describe(name)) for stage in stages)

    model = Model(start.fields | specs, (*stages, *start.stages), None, start.baseline, report)
    model = replace(model, baseline=start.baseline | _baselines(model, specs, labelled))
    pictured = [
        pair for pair in zip(examples, lessons, strict=True) if pair[0].get("images") is not None
    ]
    if pictured:
        from scrapy_srv.images import train_filter

        pages = _labelled_pages(pictured, report)
        options = image_options or {}
        images, problems = train_filter(
            pages, base=start.image_filter, progress=progress, **options
        )
        report.problems += problems
        return model.with_images(images)
    if not any(summary.rules for summary in report.fields.values()):
        raise TrainingError(_why_nothing(len(examples), report, layouts))
    # The built-in filter is named, not copied.
    is_builtin = start.images is not None and start is load("builtin:images")
    return model.with_images("builtin" if is_builtin else start.images)


def _in_shapes_of(base: Model, lesson: Lesson) -> Lesson:
    """A lesson whose one author, say, is a list, if the base model's field is."""
    lists = (name for name, spec in base.fields.items() if spec.shape == "many")
    labels = {name: lesson.values(name) for name in lists if name in lesson.labels}
    return replace(lesson, labels=lesson.labels | labels)


def _check_shapes(specs: dict[str, FieldSpec], base: Model) -> None:
    for name, spec in specs.items():
        if name in base.fields and (known := base.fields[name]).shape != spec.shape:
            raise ExamplesError(
                f"{name}: the labels have the shape {spec.shape!r}, but the base model's field has "
                f"{known.shape!r}; label it in that shape, or under another name"
            )


def _stages(
    specs: dict[str, FieldSpec],
    lessons: Sequence[Lesson],
    base: Model,
    feature_set: str,
    with_layouts: bool,
    progress: Progress,
) -> list[Extractor]:
    """Layouts for the taught sites, then a ranker for the fields that need more than those."""
    sites = _by_site(lessons)
    flat = {name: spec for name, spec in specs.items() if spec.shape != "records"}
    general = len(sites) >= RANKER_SITES or not with_layouts
    if len(sites) > MANY_SITES and len(flat) == len(specs):
        sites = {site: own for site, own in sites.items() if len(own) > 2}
    courses: dict[str, Course] = {}
    if with_layouts:
        work = partial(_teach_sites, specs, general and len(lessons) >= RANKER_PAGES)
        pages = sum(map(len, sites.values()))
        for batch in in_batches(work, [*sites.items()], "Learning layouts", progress, pages=pages):
            courses |= batch

    weak = [_weak_fields(course) for course in courses.values()]
    ranked = {n: spec for n, spec in flat.items() if general or any(n in own for own in weak)}
    rankers: list[Ranker] = []
    if ranked and len(lessons) >= RANKER_PAGES:
        rankers.append(Ranker.train(ranked, lessons, feature_set=feature_set, progress=progress))
    fitted = [name for ranker in rankers for name in ranker.fields]
    for course, names in zip(courses.values(), weak, strict=True):
        course.layout.forget(names.intersection(fitted))
    layouts = {site: course.layout for site, course in courses.items() if course.layout.rules}
    alone = {name: spec for name, spec in flat.items() if name not in (*fitted, *base.fields)}
    likeness = Likeness.train(alone, lessons) if alone and with_layouts else None
    rules = SiteRules(layouts, likeness, yields=bool(fitted or base.fields))
    return [rules, *rankers] if layouts or likeness else [*rankers]


def _teach_sites(
    specs: dict[str, FieldSpec], wary: bool, sites: Sequence[tuple[str, list[Lesson]]]
) -> dict[str, Course]:
    return {site: teach(specs, lessons, wary=wary) for site, lessons in sites}


def _weak_fields(course: Course) -> set[str]:
    """The fields that a ranker would serve better. If most are such, the site has no templates."""
    weak = {name for name, share in course.accuracy.items() if share < _EXPLAINED}
    if 2 * len(weak) < len(course.accuracy):
        return weak
    return {name for name, share in course.accuracy.items() if share < _FLAWLESS}


def _by_site(lessons: Sequence[Lesson]) -> dict[str, list[Lesson]]:
    sites = defaultdict(list)
    for lesson in lessons:
        sites[site_of(lesson.url) or lesson.site].append(lesson)
    return sites


def _baselines(
    model: Model, specs: dict[str, FieldSpec], lessons: Sequence[Lesson]
) -> dict[str, Baseline]:
    lessons, _ = part_strangers(lessons)
    sample = lessons[:: len(lessons) // _BASELINE_PAGES + 1]
    results = [model.extract(lesson.html, lesson.url) for lesson in sample]
    return {
        name: Baseline.measure(name, lessons, [r.confidence[name] for r in results if r.item[name]])
        for name in specs
    }


def _labelled_pages(
    pairs: list[tuple[Mapping[str, Any], Lesson]], report: TrainingReport
) -> Iterator["LabelledPage"]:
    from scrapy_srv.images import LabelledPage

    for example, lesson in pairs:
        images, lead = example["images"], example.get("lead_image")
        if not isinstance(images, list | tuple) or not all(
            isinstance(url, str) for url in (*images, lead or "")
        ):
            raise ExamplesError(
                f'{lesson.url}: "images" must be a list of URLs, and "lead_image" a URL'
            )
        try:
            yield LabelledPage(lesson.parse(), list(images), lead, lesson.site)
        except PageError as error:
            report.problems.append(
                LabelProblem(lesson.url, "images", images, f"is left out, because {error}")
            )


def _why_nothing(examples: int, report: TrainingReport, layouts: bool) -> str:
    if not examples:
        return "there are no examples"
    if any(summary.found for summary in report.fields.values()):
        hint = "" if layouts else f"; without layouts, training needs {RANKER_PAGES} pages or more"
        return f"no rule gives the labelled values{hint}"
    if not report.problems:
        return 'no example has a value in "fields", or a list of "images"'
    return "no label is on its page:\n" + "\n".join(f"  {p}" for p in report.problems[:20])
