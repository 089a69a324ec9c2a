"""List a store's model versions with their scores, or change which one is current."""

from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from scrapy_srv.commands._console import print_table
from scrapy_srv.commands._store import add_store, open_store
from scrapy_srv.loading import load
from scrapy_srv.retraining.corrections import withdraw_overruled_labels
from scrapy_srv.store import Store, Version


def add_arguments(parser: ArgumentParser) -> None:
    add_store(parser)
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--rollback",
        action="store_true",
        help="return to the version that the current one replaced",
    )
    action.add_argument(
        "--promote", type=int, metavar="N", help="make version N current, unchecked"
    )
    action.add_argument("--add", metavar="MODEL", help="copy a model in, and make it current")
    action.add_argument("--export", metavar="FILE", help="save the current version as a model file")
    action.add_argument("--history", action="store_true", help="list promotions and rollbacks")
    parser.add_argument("--reason", help="to record with --rollback, --promote or --add")


def run(opts: Namespace, settings: Settings) -> None:
    if opts.reason and not (opts.rollback or opts.add or opts.promote is not None):
        raise UsageError("--reason goes with --rollback, --promote or --add.")
    model = load(opts.add) if opts.add else None
    with open_store(opts, settings, create=model is not None) as store:
        versions = store.versions
        if opts.export:
            versions.load().save(opts.export)
            print(f"Saved the current version as {opts.export}.")
        elif opts.history:
            rows = [(p.promoted_at, p.version, p.reason) for p in versions.history()]
            print_table(["time", "version", "reason"], rows)
        else:
            if model:
                reason = opts.reason or f"added from {opts.add}"
                versions.promote(versions.add(model, reason=reason), reason=reason)
            elif opts.promote is not None:
                versions.promote(opts.promote, reason=opts.reason or "promoted by hand")
            elif opts.rollback:
                versions.roll_back(reason=opts.reason or "rolled back")
            if model or opts.rollback or opts.promote is not None:
                withdraw_overruled_labels(store)
            _print_versions(store)


def _print_versions(store: Store) -> None:
    current = store.versions.current()
    if not (versions := store.versions.all()):
        print(f"{store.folder} has no model yet. Label some pages, then run `scrapy srv retrain`.")
        return
    print_table(
        ["", "version", "model", "made (UTC)", "pages", "scores on pages held out", "reason"],
        [("current" if version == current else "", *_cells(version)) for version in versions],
    )


def _cells(version: Version) -> list[object]:
    scores = ", ".join(f"{name} {score:.2f}" for name, score in version.scores.items())
    made = version.created_at[:16].replace("T", " ")
    pages = len(version.trained_on) or "-"
    return [version.number, version.hash, made, pages, scores or "-", version.reason]
