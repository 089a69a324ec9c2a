"""The examples that a recipe selects from its sources."""

import json
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrapy_srv.builtin.recipes.declared import DECLARED
from scrapy_srv.builtin.recipes.generated import GENERATORS
from scrapy_srv.builtin.recipes.manifest import FILES, Selection, Source
from scrapy_srv.errors import ExamplesError
from scrapy_srv.page import Page
from scrapy_srv.schema.files import RawExample

_SUFFIXES = frozenset({"ac", "co", "com", "gov", "net", "or", "org"})


def read_source(source: Source, folder: Path, seed: int) -> list[RawExample]:
    """A source's pages, each with all of its labels in `fields`."""
    if source.generator:
        return [GENERATORS[source.generator](seed + n) for n in range(source.pages)]
    path = folder / source.file
    try:
        with lzma.open(path, "rt", encoding="utf-8", newline="\n") as file:
            rows = [json.loads(line) for line in file]
    except (OSError, EOFError, ValueError, lzma.LZMAError) as error:
        raise ExamplesError(f"cannot read {path} ({source.origin}): {error}") from error
    if len(rows) != source.pages:
        raise ExamplesError(f"{path} has {len(rows)} pages, and the manifest says {source.pages}")
    more = _labels_by_url(source.more_labels) if source.more_labels else {}
    return [row | {"fields": _labels(row) | more.get(row["url"], {})} for row in rows]


def _labels(row: RawExample) -> dict[str, Any]:
    beside = {name: row[name] for name in ("kind", "body") if row.get(name)}
    return {**row["fields"], **row.get("more_fields", {}), **beside}


def _labels_by_url(name: str) -> dict[str, dict[str, Any]]:
    rows = map(json.loads, (FILES / "labels" / name).read_text("utf-8").splitlines())
    return {row["url"]: row["fields"] for row in rows}


def select(selection: Selection, pages: list[RawExample]) -> Iterator[RawExample]:
    wanted = selection.where.items()
    kept = [page for page in pages if all(page["fields"].get(n) in own for n, own in wanted)]
    for page in kept[:: selection.every]:
        known = page["fields"]
        labels = {name: known[name] for name in selection.fields if name in known} | selection.given
        if selection.declared:
            parsed = Page.of(page["html"], page["url"])
            declared = ((name, DECLARED[name](parsed, known)) for name in selection.declared)
            labels |= {name: label for name, label in declared if label}
        # A shop's other pages are of another kind, though its products are taught.
        site = company(page["site"]) + (f" {selection.source}" if selection.absent else "")
        example = {"url": page["url"], "html": page["html"], "site": site}
        if selection.images and "images" in page:
            example |= {"images": page["images"], "lead_image": page["lead_image"]}
        if labels or selection.absent or "images" in example:
            yield example | {"fields": labels | dict.fromkeys(selection.absent)}


def company(site: str) -> str:
    """What a company's national sites share, since they must be held out together."""
    names = site.split(".")[:-1] or [site]
    return names[-2] if len(names) > 1 and names[-1] in _SUFFIXES else names[-1]
