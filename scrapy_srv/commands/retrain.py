"""Train on a store's labels, and make the result current if it is no worse.

Exits with 1 if the new version is not promoted.
"""

from argparse import ArgumentParser, Namespace

from scrapy.settings import Settings

from scrapy_srv.commands._console import print_report, print_table, progress_bar
from scrapy_srv.commands._store import add_recipe, add_store, open_store, remember_recipe
from scrapy_srv.retraining.promotion import retrain, settings_lines


def add_arguments(parser: ArgumentParser) -> None:
    add_store(parser)
    add_recipe(parser)
    parser.add_argument("--force", action="store_true", help="promote it whatever the comparison")


def run(opts: Namespace, settings: Settings) -> int:
    with open_store(opts, settings) as store:
        remember_recipe(opts, store)
        with progress_bar() as progress:
            retrained = retrain(store, force=opts.force, progress=progress)
        print_report(retrained.model.report)
        if retrained.scores:
            print()
            print_table(
                ["on pages held out", "current", "new"],
                [(s.field, _shown(s.current), _shown(s.candidate)) for s in retrained.scores],
            )
        print(f"\n{retrained.message}")
        if not retrained.is_current:
            print("To promote it all the same, run this again with --force.")
            return 1
        print("\nTo crawl with it, put this in settings.py:\n")
        print(settings_lines(store, retrained.model))
    return 0


def _shown(score: float | None) -> str:
    return "-" if score is None else f"{score:.3f}"
