"""Training with the options that a store remembers, so that all its versions are trained alike."""

from collections.abc import Iterable, Mapping
from typing import Any

import scrapy_srv
from scrapy_srv.model import Model
from scrapy_srv.report import Progress
from scrapy_srv.store import Store


def train_on(
    store: Store, examples: Iterable[Mapping[str, Any]], progress: Progress | None = None
) -> Model:
    examples = list(examples)
    return scrapy_srv.train(
        examples,
        base=base_model(store),
        forms=store.fields.forms(examples),
        progress=progress,
    )


def base_model(store: Store) -> Model | None:
    source = store.db.setting("base")
    return scrapy_srv.load(source) if source else None
