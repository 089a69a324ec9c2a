"""The errors that this package raises. Each message names the cause, and any fix."""

from scrapy_srv.utils.urls import clean_url


class SrvError(Exception):
    """Base of every error that bad input, rather than a bug, can cause."""

    def __init__(self, message: str = "") -> None:
        super().__init__(clean_url(message))


class SettingsError(SrvError):
    """A setting, or a spider's argument, has a value that cannot work."""


class ExamplesError(SrvError):
    """An example, or a file of examples, is malformed."""


class TrainingError(SrvError):
    """Nothing at all can be learned from the examples."""


class ModelError(SrvError):
    """A model is missing, damaged or too new, or needs a feature that is not registered."""


class StoreError(SrvError):
    """A store cannot be opened or written."""


class PageError(SrvError):
    """A page is refused, because it is past a limit or is neither HTML nor text."""
