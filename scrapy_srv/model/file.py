"""The model file: one JSON document, with nothing in it that runs."""

import json
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from scrapy_srv.errors import ModelError
from scrapy_srv.fields.adapted import AdaptedRules
from scrapy_srv.fields.cross_site import CrossSiteStage
from scrapy_srv.fields.known_names import KnownNames
from scrapy_srv.fields.ranking import Ranker
from scrapy_srv.fields.sites import SiteRules
from scrapy_srv.fields.srv import PlainExtractor
from scrapy_srv.images import ImageFilter
from scrapy_srv.model.baseline import Baseline
from scrapy_srv.model.migrations import MIGRATIONS
from scrapy_srv.model.switch import Switch
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.utils.structs import from_plain, to_plain

FORMAT = "scrapy-srv model"
FORMAT_VERSION = 2
FEATURES_VERSION = 1
"""Raised whenever a feature that a model names comes to mean something else."""

Stage: TypeAlias = (
    AdaptedRules | SiteRules | KnownNames | Ranker | PlainExtractor | CrossSiteStage | Switch
)
"""Each answers for the fields that it knows, and leaves out the others."""
Images: TypeAlias = ImageFilter | Literal["builtin"] | None

_LINE_WIDTH = 100
_encode = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True)
class Contents:
    fields: dict[str, FieldSpec]
    baseline: dict[str, Baseline]
    stages: tuple[Stage, ...]
    images: Images

    def __post_init__(self) -> None:
        for spec in (spec for stage in self.stages for spec in stage.specs):
            if spec.name not in self.fields or self.fields[spec.name].shape != spec.shape:
                raise ValueError(f"the rules for {spec.name!r} fit no field")


def write(contents: Contents) -> str:
    versions = {"format_version": FORMAT_VERSION, "features_version": FEATURES_VERSION}
    return _laid_out({"format": FORMAT, **versions, **to_plain(contents)}, "") + "\n"


def _laid_out(value: Any, indent: str) -> str:
    """JSON that diffs well: an entry a line, but for short things and rows of numbers."""
    is_nested = isinstance(value, list | tuple) and any(
        isinstance(v, dict | list | tuple) for v in value[:1]
    )
    if not (isinstance(value, dict) or is_nested):
        return _encode(value)
    inner = indent + " "
    if isinstance(value, dict):
        ends, entries = "{}", [f"{_encode(k)}: {_laid_out(v, inner)}" for k, v in value.items()]
    else:
        ends, entries = "[]", [_laid_out(entry, inner) for entry in value]
    if sum(map(len, entries)) < _LINE_WIDTH:
        return ends[0] + ", ".join(entries) + ends[1]
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(entries) + f"\n{indent}{ends[1]}"


def read(text: str, source: str) -> Contents:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{source} is not a model, or is damaged or cut short: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelError(f"{source} is not a model; train one with `scrapy srv train`")
    version = _version(document, "format", FORMAT_VERSION, source)
    _version(document, "features", FEATURES_VERSION, source)
    try:
        for migrate in MIGRATIONS[version - 1 :]:
            document = migrate(document)
        return from_plain(document, Contents)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise ModelError(
            f"{source} is damaged ({error!s:.200}); restore it or train it again"
        ) from error


def _version(document: dict[str, Any], of: str, newest: int, source: str) -> int:
    version = document.get(f"{of}_version", 1)
    if version not in range(1, newest + 1):
        raise ModelError(
            f"{source} has {of} version {version!r:.20}, and this scrapy-srv reads up to version "
            f"{newest}; upgrade scrapy-srv"
        )
    return int(version)
