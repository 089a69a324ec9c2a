"""What a field looked like on the taught pages, for a crawl to be compared with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from scrapy_srv.schema.spec import Example, FieldSpec
from scrapy_srv.utils.structs import Share
from scrapy_srv.values.shapes import value_shape


def shape_of(value: object) -> str:
    """The look of a value: of a list, its first value's; of a record, its filled parts."""
    if isinstance(value, list):
        first = value[0] if value else ""
        if isinstance(first, dict):
            return " ".join(sorted(str(part) for part, own in first.items() if own is not None))
        return shape_of(first)
    if isinstance(value, dict):
        return "pairs"
    return value_shape(value)


@dataclass(frozen=True)
class Baseline:
    """The share of pages with the field, its mean confidence, and the shares of its shapes."""

    found_rate: Share
    confidence: Share
    shapes: dict[str, Share]

    @classmethod
    def measure(
        cls, spec: FieldSpec, examples: Sequence[Example], confidences: Sequence[float]
    ) -> Self:
        name = spec.name
        labelled = [example for example in examples if name in example.labels]
        shapes = Counter(
            shape_of({} if spec.form == "pairs" else own.labels[name])
            for own in labelled
            if own.values(name)
        )
        return cls(
            round(shapes.total() / (len(labelled) or 1), 3),
            round(sum(confidences) / (len(confidences) or 1), 3),
            {shape: round(count / shapes.total(), 3) for shape, count in shapes.most_common(20)},
        )
