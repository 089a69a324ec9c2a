"""What a field looked like on the taught pages, for a crawl to be compared with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from scrapy_srv.schema.spec import Example
from scrapy_srv.utils.structs import Share
from scrapy_srv.values.shapes import value_shape


def shape_of(value: object) -> str:
    """The look of a value: of a list, its first value's; of a record, its filled parts."""
    if isinstance(value, list):
        return shape_of(value[0]) if value else ""
    if isinstance(value, dict):
        return " ".join(sorted(str(part) for part, own in value.items() if own is not None))
    return value_shape(value)


@dataclass(frozen=True)
class Baseline:
    """The share of pages with the field, its mean confidence, and the shares of its shapes."""

    found_rate: Share
    confidence: Share
    shapes: dict[str, Share]

    @classmethod
    def measure(cls, name: str, examples: Sequence[Example], confidences: Sequence[float]) -> Self:
        labelled = [example for example in examples if name in example.labels]
        shapes = Counter(shape_of(own.labels[name]) for own in labelled if own.values(name))
        return cls(
            round(shapes.total() / (len(labelled) or 1), 3),
            round(sum(confidences) / (len(confidences) or 1), 3),
            {shape: round(count / shapes.total(), 3) for shape, count in shapes.most_common(20)},
        )
