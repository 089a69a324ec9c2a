"""Training with the options that a store remembers, so that all its versions are trained alike."""

from collections.abc import Iterable, Mapping
from typing import Any

from scrapy_srv.loading import load
from scrapy_srv.model.model import Model
from scrapy_srv.schema.report import Progress
from scrapy_srv.store import Store
from scrapy_srv.training import train


def train_on(
    store: Store, examples: Iterable[Mapping[str, Any]], progress: Progress | None = None
) -> Model:
    examples = list(examples)
    return train(
        examples,
        base=base_model(store),
        forms=store.fields.forms(examples),
        progress=progress,
    )


def base_model(store: Store) -> Model | None:
    """Without the fields that someone has since renamed, deleted or changed."""
    if not (source := store.db.setting("base")):
        return None
    base = load(source)
    return base.without(gone) if (gone := store.fields.outdated(base.fields)) else base
