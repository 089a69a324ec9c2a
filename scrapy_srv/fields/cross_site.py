"""Which fields, by what their labels are, get a learner that reads the page as a whole."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import TypeAlias

from scrapy_srv.errors import PageError
from scrapy_srv.fields.classification.stage import Classifier, Gate
from scrapy_srv.fields.listing.stage import LinkModel, Listing, RecordModel
from scrapy_srv.fields.main_text.stage import MainText
from scrapy_srv.fields.spellings import are_few
from scrapy_srv.page.declared import declarations
from scrapy_srv.schema.labels import split_negatives
from scrapy_srv.schema.report import LabelProblem, Progress, TrainingReport
from scrapy_srv.schema.spec import Example, FieldSpec
from scrapy_srv.values.forms import form_of
from scrapy_srv.values.matching import fold

CrossSiteStage: TypeAlias = Gate | Classifier | MainText | Listing

MIN_SITES = 8
LONG_TEXT = 500
"""The median length from which a field's labels are taken for a page's running text."""
CHECKED_PAGES = 12


def _labels(examples: Sequence[Example]) -> dict[str, list[tuple[Example, str]]]:
    """The labels of each field that is one text, and that enough sites teach."""
    found = {}
    for name in dict.fromkeys(name for example in examples for name in example.labels):
        labels = [(own, own.labels[name]) for own in examples if own.values(name)]
        if all(isinstance(label, str) for _, label in labels) and _has_sites(name, examples):
            found[name] = labels
    return found


def _has_sites(name: str, examples: Sequence[Example]) -> bool:
    return len({example.site for example in examples if example.values(name)}) >= MIN_SITES


def long_texts(examples: Sequence[Example], forms: Mapping[str, str]) -> frozenset[str]:
    """The fields whose labels are many lines of a page, which need not be next to one another."""
    return frozenset(
        name
        for name, labels in _labels(examples).items()
        if median(len(label) for _, label in labels) >= LONG_TEXT
        and forms.get(name, form_of(labels[0][1])) in ("text", "paragraphs", "markdown", "html")
    )


def choices(examples: Sequence[Example]) -> dict[str, str]:
    """The form of each field with a few values, of which some are mostly not on their pages."""
    forms = {}
    for name, labels in _labels(examples).items():
        counts = Counter(label for _, label in labels)
        if are_few([*counts.elements()]) and all(form_of(value) == "text" for value in counts):
            common = (value for value, count in counts.items() if count > 2)
            if any(_is_unshown(v, [own for own, label in labels if label == v]) for v in common):
                forms[name] = "choice"
    return forms


def _is_unshown(value: str, examples: Sequence[Example]) -> bool:
    def is_shown(example: Example) -> bool:
        try:
            page = example.parse()
        except PageError:
            return True
        texts = [page.flow.text, *(text for _, text in declarations(page))]
        return fold(value) in fold("\0".join(texts))

    checked = examples[:: 1 + len(examples) // CHECKED_PAGES]
    return 2 * sum(map(is_shown, checked)) < len(checked)


def train(
    specs: Mapping[str, FieldSpec],
    texts: frozenset[str],
    examples: Sequence[Example],
    report: TrainingReport,
    progress: Progress,
) -> list[CrossSiteStage]:
    """The stages of the fields that have such a learner, after a gate if other pages are taught."""
    taught, negatives = split_negatives(examples)
    stages: list[CrossSiteStage] = []
    if negatives:
        stages.append(_gate(list(specs), taught, negatives, progress))
    few = [name for name, spec in specs.items() if spec.is_choice and spec.shape == "one"]
    classifier = _classifier([name for name in few if _has_sites(name, taught)], taught, progress)
    main_text = _main_text([name for name in specs if name in texts], taught, report, progress)
    listing = _listing(
        [own for own in specs.values() if _has_sites(own.name, taught)], taught, progress
    )
    return stages + [stage for stage in (classifier, main_text, listing) if stage.specs]


def _gate(
    names: list[str], taught: list[Example], negatives: list[Example], progress: Progress
) -> Gate:
    from scrapy_srv.fields.classification.training import fit

    labels = [True] * len(taught) + [False] * len(negatives)
    return Gate(names, fit([*taught, *negatives], labels, progress, even=True))


def _classifier(names: list[str], examples: Sequence[Example], progress: Progress) -> Classifier:
    fields = {}
    for name in names:
        from scrapy_srv.fields.classification.training import fit

        own = [example for example in examples if name in example.labels]
        if len(set(labels := [example.labels[name] for example in own])) > 1:
            fields[name] = fit(own, labels, progress)
    return Classifier(fields)


def _main_text(
    names: list[str], examples: Sequence[Example], report: TrainingReport, progress: Progress
) -> MainText:
    fields = {}
    for name in names:
        from scrapy_srv.fields.main_text.training import fit, read_samples

        own = [example for example in examples if name in example.labels]
        samples = read_samples(name, own, progress)
        lost = [
            LabelProblem(example.url, name, example.labels[name], "is not on the page")
            for example, sample in zip(own, samples, strict=True)
            if sample is None and example.values(name)
        ]
        report.problems += lost
        report.fields[name].found -= len(lost)
        kept = [sample for sample in samples if sample]
        if len({sample.site for sample in kept if sample.targets.any()}) > MIN_SITES // 2:
            fields[name] = fit(kept, progress)
    return MainText(fields)


def _listing(specs: list[FieldSpec], examples: Sequence[Example], progress: Progress) -> Listing:
    models: list[RecordModel | LinkModel | None] = []
    for spec in specs:
        own = [example for example in examples if spec.name in example.labels]
        if spec.shape == "records":
            from scrapy_srv.fields.listing.training import fit_records

            models.append(fit_records(spec.as_found, own, progress))
        elif (spec.shape, spec.form) == ("one", "url"):
            from scrapy_srv.fields.listing.training import fit_link

            models.append(fit_link(spec, own))
    return Listing([model for model in models if model])
