"""Moving labels into and out of a store, in the examples format."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from scrapy_srv.errors import ExamplesError, PageError
from scrapy_srv.page.document import is_json
from scrapy_srv.schema.files import RawExample, write_examples
from scrapy_srv.schema.labels import checked_example, json_text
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
    for number, example in enumerate(examples, 1):
        try:
            if not example.get("fields") and example.get("images") is None:
                own = checked_example(example, number)
                outcome = store.pages.queue(own.url, own.html, reason="imported", time=own.time)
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
    written = _with_paths(examples, pages, path.parent) if pages else map(_with_json, examples)
    write_examples(written, path)
    return len(store.labels.all())


def _origin_of(example: Mapping[str, Any]) -> Origin:
    """An export's labels keep the origin that they had."""
    return next((origin for origin in Origin if origin == example.get("origin")), Origin.IMPORT)


def _with_json(example: RawExample) -> RawExample:
    """A JSON response goes under `json`, unless it would then come back as another text."""
    with suppress(ValueError, RecursionError, ExamplesError):
        if json_text(body := json.loads(example["html"]), "") == example["html"]:
            del example["html"]
            return example | {"json": body}
    return example


def _with_paths(examples: Iterable[RawExample], folder: Path, beside: Path) -> Iterator[RawExample]:
    for example in examples:
        # The byte order mark outranks the charset that the page declares, which is no longer true.
        suffix = "json" if is_json(example["html"]) else "html"
        body = example.pop("html").encode("utf-8-sig")
        saved = folder / f"{sha256(body).hexdigest()[:16]}.{suffix}"
        with replacing(saved) as file:
            file.write(body)
        yield example | {"path": Path(os.path.relpath(saved, beside)).as_posix()}
