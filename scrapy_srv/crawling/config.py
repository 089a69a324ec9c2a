"""The `SRV_` settings, read and checked once."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from scrapy_srv.errors import SettingsError

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

Reader = Callable[["BaseSettings", str], Any]
Routes = tuple[tuple[re.Pattern[str], str | None], ...]


def _text(settings: BaseSettings, name: str) -> str | None:
    return os.fspath(settings[name]) or None


def _names(settings: BaseSettings, name: str) -> tuple[str, ...]:
    return tuple(str.strip(entry) for entry in settings.getlist(name))


def _flag(settings: BaseSettings, name: str) -> bool:
    return settings.getbool(name)


def _probability(settings: BaseSettings, name: str) -> float:
    if not 0 <= (number := settings.getfloat(name)) <= 1:
        raise ValueError("out of range")
    return number


def _count(settings: BaseSettings, name: str) -> int:
    if (number := settings.getint(name)) < 0:
        raise ValueError("out of range")
    return number


def _routes(settings: BaseSettings, name: str) -> Routes:
    return tuple(
        (re.compile(pattern), None if source is None else os.fspath(source))
        for pattern, source in settings.getdict(name).items()
    )


_EXPECTED: dict[Reader, str] = {
    _text: "a string",
    _names: "a list of names",
    _flag: "True or False",
    _probability: "a number from 0 to 1",
    _count: "a whole number, 0 or more",
    _routes: "a dict from regular expressions to models",
}


def _setting(read: Reader, default: Any = None) -> Any:
    return field(default=default, metadata={"read": read})


@dataclass(frozen=True)
class Config:
    """Each attribute is the setting of the same name, after `SRV_`."""

    enabled: bool = _setting(_flag, True)
    model: str | None = _setting(_text)
    models: Routes = _setting(_routes, ())  # noqa: RUF009
    min_confidence: float = _setting(_probability, 0.5)
    adapt: bool = _setting(_flag, True)
    feature_modules: tuple[str, ...] = _setting(_names, ())

    meta_field: str | None = _setting(_text)
    split_records: str | None = _setting(_text)
    required_fields: tuple[str, ...] = _setting(_names, ())
    html_field: str | None = _setting(_text)
    url_field: str = _setting(_text, "url")

    images: bool = _setting(_flag, False)
    prune_images: bool = _setting(_flag, False)
    image_threshold: float | None = _setting(_probability)
    image_recurrence: bool = _setting(_flag, False)
    lead_image_field: str | None = _setting(_text)
    trusted_image_hosts: tuple[str, ...] = _setting(_names, ())

    store: str | None = _setting(_text)
    queue_limit: int = _setting(_count, 100)
    queue_below: float = _setting(_probability, 0.7)
    health: bool = _setting(_flag, True)
    min_crawl_size: float = _setting(_probability, 0.5)
    close_on_drift: bool = _setting(_flag, False)
    repair: bool = _setting(_flag, False)
    redis_url: str | None = _setting(_text)

    learn: bool = _setting(_flag, False)
    heal: bool = _setting(_flag, True)
    shadow: str | None = _setting(_text)

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        known = {f"SRV_{setting.name.upper()}": setting for setting in fields(cls)}
        _refuse_misspellings(settings, list(known))
        values = {
            setting.name: _read(settings, name, setting.metadata["read"])
            for name, setting in known.items()
            if settings.get(name) not in (None, "")
        }
        if values.get("model", "").startswith("store:"):
            values.setdefault("store", values["model"].removeprefix("store:"))
        return cls(**values)

    def __post_init__(self) -> None:
        if self.prune_images and not self.images:
            raise SettingsError("SRV_PRUNE_IMAGES needs SRV_IMAGES = True.")
        if self.close_on_drift and not self.health:
            raise SettingsError("SRV_CLOSE_ON_DRIFT needs SRV_HEALTH = True.")
        if self.repair and not (self.health and self.store):
            raise SettingsError(
                'SRV_REPAIR needs SRV_HEALTH = True and a store, as in SRV_MODEL = "store:FOLDER".'
            )
        if self.learn and not (self.health and self.store and not self.redis_url):
            raise SettingsError(
                "SRV_LEARN needs a folder in SRV_STORE, SRV_HEALTH = True and no SRV_REDIS_URL."
            )
        if self.shadow and not self.health:
            raise SettingsError("SRV_SHADOW needs SRV_HEALTH = True.")
        if self.repair and self.redis_url:
            raise SettingsError(
                "SRV_REPAIR cannot be combined with SRV_REDIS_URL, since a worker sees only part "
                "of a run. Use `scrapy srv repair` on the machine that has the store."
            )

    def source_for(self, url: str) -> str | None:
        """The model that the settings choose for a URL, or None if they choose none."""
        for pattern, source in self.models:
            if pattern.search(url):
                return source
        return self.model or ("builtin:images" if self.images else None)


def _read(settings: BaseSettings, name: str, read: Reader) -> Any:
    try:
        return read(settings, name)
    except (TypeError, ValueError, re.error) as error:
        detail = f" ({error})" if isinstance(error, re.error) else ""
        raise SettingsError(
            f"{name} must be {_EXPECTED[read]}, not {settings[name]!r}{detail}."
        ) from None


def _refuse_misspellings(settings: BaseSettings, known: list[str]) -> None:
    for name in settings:
        unknown = isinstance(name, str) and name.startswith("SRV_") and name not in known
        if unknown and (close := get_close_matches(name, known, n=1, cutoff=0.85)):
            raise SettingsError(f"There is no setting {name}. Did you mean {close[0]}?")


def store_folder(settings: BaseSettings) -> str | None:
    """SRV_STORE, or else the store that SRV_MODEL names."""
    return Config.from_settings(settings).store


def register_features(settings: BaseSettings) -> None:
    """Import the modules that register the project's own features."""
    for name in Config.from_settings(settings).feature_modules:
        try:
            import_module(name)
        except ImportError as error:
            raise SettingsError(f"SRV_FEATURE_MODULES: cannot import {name}: {error}") from error
