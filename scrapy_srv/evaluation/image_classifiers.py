"""The comparison of image classifiers that Zhang (2013) makes, from examples to tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from scrapy_srv.errors import ExamplesError, PageError
from scrapy_srv.evaluation.outcomes import RawExample, all_checked
from scrapy_srv.evaluation.report import Chart, learning_chart
from scrapy_srv.evaluation.summary import SummaryTable, percent
from scrapy_srv.images import LabelledPage
from scrapy_srv.images.comparison import compare
from scrapy_srv.page import Page

MEASURES = ("accuracy", "precision", "recall", "f1")
HEADERS = ("accuracy", "precision", "recall", "F1")


def compare_classifiers(
    examples: Sequence[RawExample], classifier: str = "default", **options: Any
) -> dict[str, Any]:
    """Cross-validate on the examples that have `images`. Keywords go to `images.comparison`."""
    labelled = [example for example in all_checked(examples) if example.get("images") is not None]
    if not labelled:
        raise ExamplesError('no example has "images" to compare classifiers on')
    notes = []

    def pages() -> Iterator[LabelledPage]:
        for example in labelled:
            try:
                page = Page.of(example["html"], example["url"])
            except PageError as error:
                notes.append(f"{example['url']} is left out: {error}")
            else:
                lead = example.get("lead_image")
                yield LabelledPage(page, example["images"], lead, example["site"])

    found = compare(pages(), classifier=classifier, **options)
    method = (
        "cross-validation grouped by {grouped_by}: {pictures} pictures, {relevant} of them "
        "relevant, on {pages} pages of {sites} site(s)"
    )
    return {"method": method.format(**found), "classifier": classifier, **found, "notes": notes}


def tables(found: dict[str, Any]) -> Iterator[SummaryTable]:
    rows = [[row["classifier"], *_measures(row)] for row in found["classifiers"]]
    yield SummaryTable("Classifiers, in %", ["classifier", *HEADERS], rows)
    if curve := found.get("learning_curve"):
        rows = [
            [str(it["pages"]), percent(it["train"]["f1"]), percent(it["test"]["f1"])]
            for it in curve
        ]
        yield SummaryTable(
            f"Learning curve of {found['classifier']}: F1, in %",
            ["pages taught", "on those", "on others"],
            rows,
        )
    if ablation := found.get("ablation"):
        rows = [[it["without"], *_measures(it), f"{100 * it['f1_change']:+.1f}"] for it in ablation]
        yield SummaryTable(
            f"Ablation of {found['classifier']}, in %", ["without", *HEADERS, "change"], rows
        )
        dropped = [[group] for group in found["without"]] or [["(none)"]]
        yield SummaryTable("Feature selection", ["give these to --image-without"], dropped)


def charts(found: dict[str, Any]) -> Iterator[list[Chart]]:
    if curve := found.get("learning_curve"):
        sides = {"other pages": "test", "taught pages": "train"}
        curves = {
            name: {it["pages"]: it[side]["f1"] or 0.0 for it in curve}
            for name, side in sides.items()
        }
        yield [learning_chart("learning", curves)]


def _measures(row: dict[str, Any]) -> list[str]:
    return [percent(row[name]) for name in MEASURES]
