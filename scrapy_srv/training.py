"""Training: one call for one page or thousands, for fields, images or both."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from scrapy_srv.errors import ExamplesError, PageError, TrainingError
from scrapy_srv.fields import cross_site
from scrapy_srv.fields.batches import in_batches
from scrapy_srv.fields.known_names import KnownNames
from scrapy_srv.fields.layouts.teaching import FittedLayout, teach
from scrapy_srv.fields.likeness.search import Likeness
from scrapy_srv.fields.ranking import Ranker
from scrapy_srv.fields.sites import SiteRules
from scrapy_srv.fields.srv import FEATURE_SETS, PlainExtractor
from scrapy_srv.fields.survey import survey
from scrapy_srv.loading import load
from scrapy_srv.model.adaptation import adapt, is_taught
from scrapy_srv.model.baseline import Baseline
from scrapy_srv.model.file import Stage
from scrapy_srv.model.model import Model
from scrapy_srv.model.review import ambiguities, failures
from scrapy_srv.schema.labels import checked_example, split_negatives
from scrapy_srv.schema.report import LabelProblem, Progress, TrainingReport
from scrapy_srv.schema.spec import Example, FieldSpec, as_list, site_of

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
    checked = [checked_example(raw, number) for number, raw in enumerate(examples, 1)]
    # The result must not depend on the order of the examples.
    pairs = sorted(zip(examples, checked, strict=True), key=lambda own: (own[1].url, own[1].html))
    checked = [example for _, example in pairs]
    tell = progress or (lambda stage, done, total: None)
    start = base if isinstance(base, Model) else Model() if base is None else load(base)

    labelled = [_in_shapes_of(start, example) for example in checked if example.labels]
    names = {name for example in labelled for name in example.labels}
    inherited = {n: s.form for n, s in start.fields.items() if n in names and s.shape != "records"}
    typed = labelled
    chosen = inherited | dict(forms or {})
    texts = frozenset() if plain else cross_site.long_texts(typed, chosen)
    specs, labelled, report = survey(typed, cross_site.choices(typed) | chosen, tell, texts)
    _check_shapes(specs, start)
    learnable = {name: spec for name, spec in specs.items() if report.fields[name].found}
    stages: list[Stage] = []
    if learnable and plain:
        rules = PlainExtractor.train(
            _as_found(learnable), labelled, feature_set=feature_set, progress=tell
        )
        known = {(p.url, p.field, str(p.label)) for p in report.problems}
        report.problems += [
            p for p in rules.problems if (p.url, p.field, str(p.label)) not in known
        ]
        stages = [rules]
    elif learnable:
        whole = cross_site.train(learnable, texts, labelled, report, tell)
        stages = _stages(learnable, labelled, start, whole, feature_set, layouts, tell)
        if tables := [
            n for n, own in learnable.items() if (own.form, own.shape) == ("pairs", "one")
        ]:
            stages.append(KnownNames.train(tables, typed))
    for name, summary in report.fields.items():
        summary.rules = sum(len(stage.describe(name)) for stage in stages)

    model = Model(start.fields | specs, (*stages, *start.stages), None, start.baseline, report)
    model = replace(model, baseline=start.baseline | _baselines(model, specs, labelled))
    report.problems += failures(model, labelled)
    model = _with_unlabelled(model, [own for own in checked if not own.labels], tell)
    pictured = [pair for pair in pairs if pair[0].get("images") is not None]
    if pictured:
        from scrapy_srv.images import train_filter

        pages = _labelled_pages(pictured, report)
        options = image_options or {}
        images, problems = train_filter(
            pages, base=start.image_filter, progress=progress, **options
        )
        report.problems += problems
        return model.with_images(images)
    is_adapted = len(model.stages) > len(stages) + len(start.stages)
    if not is_adapted and not any(summary.rules for summary in report.fields.values()):
        raise TrainingError(_why_nothing(len(examples), specs, report, layouts))
    # The built-in filter is named, not copied.
    is_builtin = start.images is not None and start is load("builtin:images")
    return model.with_images("builtin" if is_builtin else start.images)


def _with_unlabelled(model: Model, examples: list[Example], progress: Progress) -> Model:
    """Pages without labels show what a taught site's labels leave open, and adapt to others."""
    sites = _by_site(examples) if model.fields else {}
    new = [pages for site, pages in sites.items() if not is_taught(model, site)]
    taught = [own for site, pages in sites.items() if is_taught(model, site) for own in pages]
    model.report.ambiguities += ambiguities(model, taught)
    adapted = []
    for done, pages in enumerate(new, 1):
        adapted.append(adapt(model, pages))
        progress("Adapting to sites", done, len(new))
    return replace(model, stages=(*filter(None, adapted), *model.stages))


def _as_found(specs: dict[str, FieldSpec]) -> dict[str, FieldSpec]:
    return {name: spec.as_found for name, spec in specs.items()}


def _in_shapes_of(base: Model, example: Example) -> Example:
    """A example whose one author, say, is a list, if the base model's field is."""
    lists = (name for name, spec in base.fields.items() if spec.shape == "many")
    labels = {name: example.values(name) for name in lists if name in example.labels}
    return replace(example, labels=example.labels | labels)


def _check_shapes(specs: dict[str, FieldSpec], base: Model) -> None:
    for name, spec in specs.items():
        if name in base.fields and (known := base.fields[name]).shape != spec.shape:
            raise ExamplesError(
                f"{name}: the labels have the shape {spec.shape!r}, but the base model's field has "
                f"{known.shape!r}; label it in that shape, or under another name"
            )


def _stages(
    specs: dict[str, FieldSpec],
    checked: Sequence[Example],
    base: Model,
    whole: Sequence[Stage],
    feature_set: str,
    with_layouts: bool,
    progress: Progress,
) -> list[Stage]:
    """Layouts for the taught sites, the `whole`-page stages, then a ranker for the other fields."""
    sites = _by_site(checked)
    fitted = [spec.name for stage in whole for spec in stage.specs]
    flat = {
        name: spec.as_found
        for name, spec in specs.items()
        if spec.shape != "records"
        and not spec.is_choice
        and spec.form != "pairs"
        and name not in fitted
    }
    general = len(sites) >= RANKER_SITES or not with_layouts
    if len(sites) > MANY_SITES and all(
        s.shape != "records" or n in fitted for n, s in specs.items()
    ):
        sites = {site: own for site, own in sites.items() if len(own) > 2}
    by_site: dict[str, FittedLayout] = {}
    if with_layouts:
        work = partial(_teach_sites, _as_found(specs), general and len(checked) >= RANKER_PAGES)
        pages = sum(map(len, sites.values()))
        for batch in in_batches(work, [*sites.items()], "Learning layouts", progress, pages=pages):
            by_site |= batch

    completed = {site: iter(own.examples) for site, own in by_site.items()}
    checked = [next(completed.get(_site(own), iter(())), own) for own in checked]
    weak = [_weak_fields(fitted_layout) for fitted_layout in by_site.values()]
    ranked = {n: spec for n, spec in flat.items() if general or any(n in own for own in weak)}
    rankers: list[Ranker] = []
    if ranked and len(checked) >= RANKER_PAGES:
        rankers.append(Ranker.train(ranked, checked, feature_set=feature_set, progress=progress))
    fitted += [name for ranker in rankers for name in ranker.fields]
    layouts = {
        site: layout
        for (site, own), names in zip(by_site.items(), weak, strict=True)
        if (layout := own.layout.without(names.intersection(fitted))).rules
    }
    alone = {name: spec for name, spec in flat.items() if name not in (*fitted, *base.fields)}
    likeness = Likeness.train(alone, checked).tested(checked) if alone and with_layouts else None
    rules = SiteRules(layouts, likeness, yields=bool(fitted or base.fields))
    return [rules, *whole, *rankers] if layouts or likeness else [*whole, *rankers]


def _teach_sites(
    specs: dict[str, FieldSpec], wary: bool, sites: Sequence[tuple[str, list[Example]]]
) -> dict[str, FittedLayout]:
    return {site: teach(specs, checked, wary=wary) for site, checked in sites}


def _weak_fields(fitted_layout: FittedLayout) -> set[str]:
    """The fields that a ranker would serve better. If most are such, the site has no templates."""
    weak = {name for name, share in fitted_layout.accuracy.items() if share < _EXPLAINED}
    if 2 * len(weak) < len(fitted_layout.accuracy):
        return weak
    return {name for name, share in fitted_layout.accuracy.items() if share < _FLAWLESS}


def _by_site(checked: Sequence[Example]) -> dict[str, list[Example]]:
    sites = defaultdict(list)
    for example in checked:
        sites[_site(example)].append(example)
    return sites


def _site(example: Example) -> str:
    return site_of(example.url) or example.site


def _baselines(
    model: Model, specs: dict[str, FieldSpec], checked: Sequence[Example]
) -> dict[str, Baseline]:
    checked, _ = split_negatives(checked)
    sample = checked[:: len(checked) // _BASELINE_PAGES + 1]
    results = [model.extract(example.html, example.url) for example in sample]
    return {
        name: Baseline.measure(
            spec, checked, [r.confidence[name] for r in results if as_list(r.item.get(name))]
        )
        for name, spec in specs.items()
    }


def _labelled_pages(
    pairs: list[tuple[Mapping[str, Any], Example]], report: TrainingReport
) -> Iterator["LabelledPage"]:
    from scrapy_srv.images import LabelledPage

    for raw, example in pairs:
        images, lead = raw["images"], raw.get("lead_image")
        if not isinstance(images, list | tuple) or not all(
            isinstance(url, str) for url in (*images, lead or "")
        ):
            raise ExamplesError(
                f'{example.url}: "images" must be a list of URLs, and "lead_image" a URL'
            )
        try:
            yield LabelledPage(example.parse(), list(images), lead, example.site)
        except PageError as error:
            report.problems.append(
                LabelProblem(example.url, "images", images, f"is left out, because {error}")
            )


def _why_nothing(
    examples: int, specs: dict[str, FieldSpec], report: TrainingReport, layouts: bool
) -> str:
    if not examples:
        return "there are no examples"
    if any(summary.found for summary in report.fields.values()):
        hint = "" if layouts else f"; without layouts, training needs {RANKER_PAGES} pages or more"
        if any(spec.is_choice for spec in specs.values()):
            hint += "; for a choice, label a page that has another value"
        return f"no rule gives the labelled values{hint}"
    if not report.problems:
        return 'no example has a value in "fields", or a list of "images"'
    return "no label is on its page:\n" + "\n".join(f"  {p}" for p in report.problems[:20])
