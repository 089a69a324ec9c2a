"""Moving labels into and out of a store, in the examples format."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from scrapy_srv.errors import PageError
from scrapy_srv.schema.files import RawExample, write_examples
from scrapy_srv.store import Origin, Store
from scrapy_srv.utils.files import replacing


@dataclass
class Imported:
    labelled: int = 0
    unchanged: int = 0
    queued: int = 0
    refused: list[str] = field(default_factory=list)


def import_examples(store: Store, examples: Sequence[Mapping[str, Any]]) -> Imported:
    """Each page is saved on its own, so an import that was cut short can simply be run again.

    An example without labels joins the queue.
    """
    store.fields.check(examples)
    imported = Imported()
    for example in examples:
        try:
            if not example.get("fields") and example.get("images") is None:
                outcome = store.pages.queue(example["url"], example["html"], reason="imported")
                imported.queued += outcome == "queued"
            elif store.labels.add_example(example, _origin_of(example)):
                imported.labelled += 1
            else:
                imported.unchanged += 1
        except PageError as error:
            imported.refused.append(f"{example['url']}: {error}")
    return imported


def export_examples(store: Store, path: Path, pages: Path | None = None) -> int:
    """Write every label. With `pages`, the HTML goes there, which keeps diffs readable."""
    examples = store.labels.examples()
    write_examples(_with_paths(examples, pages, path.parent) if pages else examples, path)
    return len(store.labels.all())


def _origin_of(example: Mapping[str, Any]) -> Origin:
    """An export's labels keep the origin that they had."""
    return next((origin for origin in Origin if origin == example.get("origin")), Origin.IMPORT)


def _with_paths(examples: Iterable[RawExample], folder: Path, beside: Path) -> Iterator[RawExample]:
    for example in examples:
        # The byte order mark outranks the charset that the page declares, which is no longer true.
        body = example.pop("html").encode("utf-8-sig")
        saved = folder / f"{sha256(body).hexdigest()[:16]}.html"
        with replacing(saved) as file:
            file.write(body)
        yield example | {"path": Path(os.path.relpath(saved, beside)).as_posix()}
