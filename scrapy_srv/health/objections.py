"""The reasons not to attempt a repair."""

from scrapy_srv.health.reference import Reference
from scrapy_srv.health.runs import Verdict
from scrapy_srv.schema.spec import site_of
from scrapy_srv.store import Store, Version


def objection(store: Store, verdict: Verdict, reference: Reference, *, redo: bool) -> str | None:
    if not any(alarm.field for alarm in verdict.alarms):
        return "its pages were blocked, gone, empty or never reached, which no model can mend."
    if verdict.subject.callback:
        return "a spider's selectors are for its author to mend. `scrapy srv check` suggests how."
    if not reference.memory:
        return "no healthy run has remembered any values."
    if all(it.hash != verdict.version for it in store.versions.all()):
        return f"{verdict.subject.source} is not a model of this store."
    if (since := promoted_since(store, verdict.version)) is None:
        return "the store has no current model."
    if not all(version.is_repair for version in since):
        return f"version {since[-1].number} has become current since that run, so crawl again."
    if not redo and (undone := _undone_repair(store, verdict.subject.site)):
        return f"its repair, version {undone.number}, was rolled back. `--redo` overrules that."
    return None


def _undone_repair(store: Store, site: str) -> Version | None:
    """A rollback stands until a person promotes a version, or asks for the repair again."""

    def is_of_site(repair: Version) -> bool:
        return any(site_of(store.pages.get(it).url) == site for it in repair.repair_pages or ())

    for repair, restored in store.versions.undone_repairs():
        since = promoted_since(store, restored.hash) or []
        if is_of_site(repair) and all(it.is_repair and not is_of_site(it) for it in since):
            return repair
    return None


def promoted_since(store: Store, model: str) -> list[Version] | None:
    """The versions that have been current since that model last was, or None if none ever was."""
    versions = [store.versions.get(it.version) for it in store.versions.history()]
    last = max((at for at, it in enumerate(versions) if it.hash == model), default=-1)
    return versions[last + 1 :] if versions else None
