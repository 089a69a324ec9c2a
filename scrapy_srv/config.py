"""The `SRV_` settings, read and checked once."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from scrapy_srv.errors import SrvError

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings


class SettingsError(SrvError):
    """A setting has a value that cannot work."""


def register_features(settings: BaseSettings) -> None:
    """Import the modules that register the project's own features."""
    for name in settings.getlist("SRV_FEATURE_MODULES"):
        try:
            import_module(name)
        except ImportError as error:
            raise SettingsError(f"SRV_FEATURE_MODULES: cannot import {name}: {error}") from error


def min_confidence(settings: BaseSettings) -> float:
    return settings.getfloat("SRV_MIN_CONFIDENCE", 0.5)


def store_folder(settings: BaseSettings) -> str | None:
    model = str(settings.get("SRV_MODEL") or "")
    return settings.get("SRV_STORE") or (model[6:] if model.startswith("store:") else None)
