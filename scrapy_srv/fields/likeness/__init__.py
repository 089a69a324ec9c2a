"""Finding a field where no taught layout holds, by its likeness to the taught values."""

from scrapy_srv.fields.likeness.extractor import Likeness

__all__ = ["Likeness"]
