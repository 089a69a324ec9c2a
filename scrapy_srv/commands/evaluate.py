"""Score a model on labelled pages, or cross-validate the learner on them."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scrapy.exceptions import UsageError
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from scrapy_srv.commands import _options
from scrapy_srv.commands._console import print_table, printable, progress_bar, warn
from scrapy_srv.commands._feeds import add_feed, read_feed
from scrapy_srv.commands._options import count
from scrapy_srv.evaluation import report, splits, summary
from scrapy_srv.evaluation.experiment import cross_validate, evaluate_model
from scrapy_srv.evaluation.figures import Figures
from scrapy_srv.loading import load
from scrapy_srv.schema.files import RawExample
from scrapy_srv.schema.report import Progress
from scrapy_srv.schema.rows import column_named
from scrapy_srv.store import Origin
from scrapy_srv.utils.files import replacing
from scrapy_srv.utils.structs import to_plain

SPLITS: dict[str, tuple[Callable[..., splits.Plan], tuple[str, ...]]] = {
    "random": (splits.random_splits, ("teach", "repeats", "seed")),
    "sites": (splits.site_splits, ("folds", "seed")),
    "per-site": (splits.per_site_splits, ("teach", "repeats", "seed")),
}


class Findings(NamedTuple):
    method: str
    notes: Sequence[str]
    data: object
    tables: Sequence[summary.SummaryTable]
    charts: Sequence[Sequence[report.Chart]]
    figures: Figures | None = None


def add_arguments(parser: ArgumentParser) -> None:
    _options.add_sources(parser)
    _options.add_min_confidence(parser)
    parser.add_argument("--json", action="store_true", help="print all the figures as JSON")
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="write an HTML page with curves and errors"
    )
    parser.add_argument(
        "--exact", action="store_true", help="compare text to the character, and lists in order"
    )
    parser.add_argument(
        "--fail-under",
        action="append",
        default=[],
        type=_floor,
        metavar="[FIELD=]F1",
        help="exit with 1 if the F1 of any field, or of that one, is lower; may be repeated",
    )
    feed = parser.add_argument_group("a spider's feed as the labels")
    feed.add_argument("--feed", action="store_true", help="each SOURCE holds items, not examples")
    add_feed(feed)
    what = parser.add_argument_group("what to evaluate").add_mutually_exclusive_group()
    what.add_argument("--model", metavar="MODEL", help="score this model, and train nothing")
    what.add_argument(
        "--split",
        choices=SPLITS,
        help="teach with random pages (the default), with all sites but one, or with a few "
        "pages of each site",
    )
    what.add_argument("--compare-images", action="store_true", help="compare image classifiers")
    add = parser.add_argument_group("cross-validation").add_argument
    add("--teach", type=count, metavar="N", help="pages to teach with (default: half; 3 a site)")
    add("--repeats", type=count, metavar="N", help="random draws (default: 5; 1 a site)")
    add("--folds", type=count, metavar="N", help="groups of sites to leave out (default: 10)")
    add("--seed", type=int, metavar="N", help="of the random draws (default: 0)")
    add(
        "--learning-curve",
        action="store_true",
        help="also teach with fewer pages, as --report does",
    )
    add = parser.add_argument_group("comparing image classifiers").add_argument
    add(
        "--estimator",
        action="append",
        metavar="PATH",
        help="the import path of another scikit-learn classifier: a class or an instance",
    )
    add("--ablation", action="store_true", help="also leave out each group of features in turn")
    _options.add_training(parser)


def run(opts: Namespace, settings: Settings) -> int:
    _refuse_idle_options(opts)
    _check_report(opts)
    with progress_bar() as progress:
        found = (_compare_images if opts.compare_images else _evaluate)(opts, settings, progress)
    if opts.report:
        page = report.render(found.method, found.tables, found.charts, found.figures, found.notes)
        with replacing(opts.report) as file:
            file.write(page.encode(errors="replace"))
        warn(f"Wrote {opts.report}.")
    if opts.json:
        print(json.dumps(to_plain(found.data)))
    else:
        _print(found)
    for note in found.notes:
        warn(note)
    return int(bool(found.figures and _falls_short(found.figures, dict(opts.fail_under))))


def _print(found: Findings) -> None:
    print(printable(found.method))
    if weakest := found.figures and found.figures.weakest:
        lines = [f"\n{weakest.headline}.", weakest.finding, weakest.advice]
        print(printable("\n".join([*lines, *(f"  {url}" for url in weakest.urls)])))
    for table in found.tables:
        print()
        print_table(table.headers, table.rows, table.title)


def _falls_short(figures: Figures, floors: dict[str, float]) -> bool:
    """Name each field that is under its floor, or that has a floor and was not scored."""
    every = floors.pop("", 0)
    floors = {column_named(name, figures.fields): floor for name, floor in floors.items()}
    faults = [f"no page has a label for {name}" for name in floors if name not in figures.fields]
    faults += [
        f"{name} has an F1 of {own.f1:.4f}, under {floor:g}"
        for name, own in figures.fields.items()
        if own.f1 < (floor := floors.get(name, every))
    ]
    for fault in faults:
        warn(f"Failed: {fault}.")
    return bool(faults)


def _floor(text: str) -> tuple[str, float]:
    field, _, floor = text.rpartition("=")
    return field, _options.probability(floor)


def _examples(opts: Namespace, settings: Settings) -> list[RawExample]:
    if opts.feed:
        return read_feed(opts, settings)
    examples = _options.read_sources(opts, settings)
    independent = [example for example in examples if example.get("origin") != Origin.MODEL]
    if own := len(examples) - len(independent):
        warn(f"Left out {own} page(s) that a model labelled.")
    return independent


def _evaluate(opts: Namespace, settings: Settings, progress: Progress) -> Findings:
    least = _options.read_min_confidence(opts, settings)
    common: dict[str, Any] = {"min_confidence": least, "exact": opts.exact, "progress": progress}
    model = load(opts.model) if opts.model else None
    examples = _examples(opts, settings)
    training = _options.training_options(opts, examples)
    if model:
        if opts.feed and not model.image_filter:  # Then the pictures are the spider's own work.
            examples = [example | {"images": None} for example in examples]
        evaluation = evaluate_model(model, examples, **common)
    else:
        split, names = SPLITS[opts.split or "random"]
        plan = split(examples, **{n: vars(opts)[n] for n in names if vars(opts)[n] is not None})
        curve = bool(opts.learning_curve or opts.report)
        evaluation = cross_validate(examples, plan, learning_curve=curve, **common, **training)
    figures = Figures.of(evaluation)
    tables, charts = [*summary.tables(evaluation)], [*report.charts(evaluation)]
    return Findings(figures.method, figures.notes, figures, tables, charts, figures)


def _compare_images(opts: Namespace, settings: Settings, progress: Progress) -> Findings:
    from scrapy_srv.evaluation import image_classifiers

    estimators = {path: _estimator(path) for path in opts.estimator or ()}
    found = image_classifiers.compare_classifiers(
        _examples(opts, settings),
        estimators=estimators,
        classifier=opts.image_classifier or "default",
        curve=bool(opts.learning_curve or opts.report),
        ablation=opts.ablation,
        progress=progress,
    )
    tables, charts = [*image_classifiers.tables(found)], [*image_classifiers.charts(found)]
    return Findings(found["method"], found["notes"], found, tables, charts)


def _estimator(path: str) -> object:
    try:
        found = load_object(path)
        estimator = found() if isinstance(found, type) else found
    except (ImportError, NameError, TypeError, ValueError) as error:
        raise UsageError(f"--estimator {path}: {error}", print_help=False) from error
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise UsageError(f"--estimator {path}: not a scikit-learn classifier", print_help=False)
    return estimator


def _refuse_idle_options(opts: Namespace) -> None:
    """An option that is silently ignored would put the wrong name on the figures."""
    _options.add_training(parser := ArgumentParser())
    training = vars(parser.parse_args([]))
    add_feed(parser := ArgumentParser())
    if not opts.feed and any(vars(opts)[n] != it for n, it in vars(parser.parse_args([])).items()):
        raise UsageError("A feed's options have no effect without --feed.", print_help=False)
    if opts.compare_images and (opts.exact or opts.fail_under):
        message = "--exact and --fail-under have no effect with --compare-images."
        raise UsageError(message, print_help=False)
    if opts.model:
        mode, used = "--model", set()
    elif opts.compare_images:
        mode, used = (
            "--compare-images",
            {"learning_curve", "estimator", "ablation", "image_classifier"},
        )
    else:
        split = opts.split or "random"
        mode, used = f"--split {split}", {"learning_curve", *SPLITS[split][1], *training}
    defaults = {
        **dict.fromkeys(["teach", "repeats", "folds", "seed", "estimator"]),
        **dict.fromkeys(["learning_curve", "ablation"], False),
        **training,
    }
    for name, default in defaults.items():
        if name not in used and vars(opts)[name] != default:
            option = "A training option" if name in training else f"--{name.replace('_', '-')}"
            raise UsageError(f"{option} has no effect with {mode}.", print_help=False)


def _check_report(opts: Namespace) -> None:
    inputs = [Path(name).resolve() for name in (*opts.sources, opts.model, opts.base) if name]
    if opts.report and (opts.report.is_dir() or opts.report.resolve() in inputs):
        raise UsageError(f"--report {opts.report}: name a new file.", print_help=False)
