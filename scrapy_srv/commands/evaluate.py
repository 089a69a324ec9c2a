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
from scrapy_srv.commands._options import count
from scrapy_srv.evaluation import report, splits, summary
from scrapy_srv.evaluation.experiment import cross_validate, evaluate_model
from scrapy_srv.evaluation.outcomes import ScoredAnswer
from scrapy_srv.loading import load
from scrapy_srv.schema.report import Progress
from scrapy_srv.utils.files import replacing

SPLITS: dict[str, tuple[Callable[..., splits.Plan], tuple[str, ...]]] = {
    "random": (splits.random_splits, ("teach", "repeats", "seed")),
    "sites": (splits.site_splits, ("folds", "seed")),
    "per-site": (splits.per_site_splits, ("teach", "repeats", "seed")),
}


class Findings(NamedTuple):
    data: dict[str, Any]
    tables: Sequence[summary.SummaryTable]
    charts: Sequence[Sequence[report.Chart]]
    errors: Sequence[ScoredAnswer] | None = None


def add_arguments(parser: ArgumentParser) -> None:
    _options.add_sources(parser)
    _options.add_min_confidence(parser)
    parser.add_argument("--json", action="store_true", help="print all the figures as JSON")
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="write an HTML page with curves and errors"
    )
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


def run(opts: Namespace, settings: Settings) -> None:
    _refuse_idle_options(opts)
    _check_report(opts)
    with progress_bar() as progress:
        found = (_compare_images if opts.compare_images else _evaluate)(opts, settings, progress)
    method, notes = found.data["method"], found.data["notes"]
    if opts.json:
        print(json.dumps(found.data))
    else:
        print(printable(method))
        for table in found.tables:
            print()
            print_table(table.headers, table.rows, table.title)
    for note in notes:
        warn(note)
    if opts.report:
        page = report.render(method, found.tables, found.charts, found.errors, notes)
        with replacing(opts.report) as file:
            file.write(page.encode(errors="replace"))
        warn(f"Wrote {opts.report}.")


def _evaluate(opts: Namespace, settings: Settings, progress: Progress) -> Findings:
    least = _options.read_min_confidence(opts, settings)
    common: dict[str, Any] = {"min_confidence": least, "progress": progress}
    model = load(opts.model) if opts.model else None
    examples = _options.read_sources(opts, settings)
    training = _options.training_options(opts, examples)
    if model:
        evaluation = evaluate_model(model, examples, **common)
    else:
        split, names = SPLITS[opts.split or "random"]
        plan = split(examples, **{n: vars(opts)[n] for n in names if vars(opts)[n] is not None})
        curve = bool(opts.learning_curve or opts.report)
        evaluation = cross_validate(examples, plan, learning_curve=curve, **common, **training)
    return Findings(
        summary.to_data(evaluation),
        list(summary.tables(evaluation)),
        list(report.charts(evaluation)),
        summary.errors(evaluation),
    )


def _compare_images(opts: Namespace, settings: Settings, progress: Progress) -> Findings:
    from scrapy_srv.evaluation import image_classifiers

    estimators = {path: _estimator(path) for path in opts.estimator or ()}
    found = image_classifiers.compare_classifiers(
        _options.read_sources(opts, settings),
        estimators=estimators,
        classifier=opts.image_classifier or "default",
        curve=bool(opts.learning_curve or opts.report),
        ablation=opts.ablation,
        progress=progress,
    )
    return Findings(found, [*image_classifiers.tables(found)], [*image_classifiers.charts(found)])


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
