"""The manifest: which pages teach each shipped file, and whose they are."""

from importlib import resources
from typing import Literal

import msgspec
from msgspec import Struct

from scrapy_srv.model.switch import Switch

FILES = resources.files("scrapy_srv.builtin.recipes")


class Source(Struct, frozen=True, forbid_unknown_fields=True):
    """Labelled pages, from a `file` of the examples' folder or from a `generator` of our own.

    `more_labels` names a file of the folder `labels`, which has labels by URL.
    """

    origin: str
    licence: str
    labels: str
    pages: int
    file: str = ""
    generator: str = ""
    more_labels: str = ""


class Selection(Struct, frozen=True, forbid_unknown_fields=True):
    """Some of a source's pages, and what they teach.

    `fields` are taught by the source's labels, and `declared` ones by the page's own metadata.
    `given` labels hold for every page. `absent` fields are taught as null, which makes these pages
    of another kind. Pages are kept if their labels are among those of `where`, and then only one in
    `every`.
    """

    source: str
    fields: tuple[str, ...] = ()
    declared: tuple[str, ...] = ()
    given: dict[str, str] = {}
    absent: tuple[str, ...] = ()
    images: bool = False
    where: dict[str, tuple[str, ...]] = {}
    every: int = 1


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    """`output` is a path in the package. `base` and `forms` are as for `train`.

    A model with a `switch` learns nothing, and names other models.
    """

    output: str
    examples: tuple[Selection, ...] = ()
    learner: Literal["train", "likeness", "voting"] = "train"
    base: str | None = None
    forms: dict[str, str] = {}
    switch: Switch | None = None


class Manifest(Struct, frozen=True, forbid_unknown_fields=True):
    """`seed` is that of the generated pages. Recipes are made in their order."""

    seed: int
    sources: dict[str, Source]
    recipes: dict[str, Recipe]


def read_manifest() -> Manifest:
    return msgspec.toml.decode((FILES / "manifest.toml").read_bytes(), type=Manifest)
