"""What a person's corrections mean for the labels that repairs have saved."""

import json

from scrapy_srv.store import Origin, Store


def withdraw_overruled_labels(store: Store) -> None:
    """Keep the labels of repairs from teaching again what a person has since undone.

    They came from a model's answers, so they repeat any mistake in the labels that taught it.
    """
    with store.db.transaction():
        undone = {repair.hash for repair, _ in store.versions.undone_repairs()}
        is_undone = {
            page: version.hash in undone
            for version in store.versions.all()
            for page in version.repair_pages or ()
        }
        corrected = _corrections(store)
        for label in store.labels.all():
            if label.origin != Origin.MODEL:
                continue
            fields = label.data.get("fields", {})
            kept = {name: it for name, it in fields.items() if corrected.get(name, 0) < label.id}
            if is_undone.get(label.page) or (fields and not kept):
                store.labels.withdraw(label.page)
            elif kept != fields:
                store.labels.save(label.page, label.data | {"fields": kept}, Origin.MODEL)


def _corrections(store: Store) -> dict[str, int]:
    """For each field, the id of the newest label in which a person changed a value of theirs."""
    corrected: dict[str, int] = {}
    earlier: dict[int, dict[str, object]] = {}
    sql = "SELECT id, page, data FROM labels WHERE origin != 'model' AND data != 'null' ORDER BY id"
    for id_, page, data in store.db.rows(sql):
        before, earlier[page] = earlier.get(page, {}), json.loads(data).get("fields", {})
        for name, value in earlier[page].items():
            if before.get(name) not in (None, [], value):
                corrected[name] = id_
    return corrected
