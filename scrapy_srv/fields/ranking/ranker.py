"""The fitted ranker for all the fields of a model."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

from scrapy_srv.errors import ModelError
from scrapy_srv.fields.ranking.data import Reach
from scrapy_srv.fields.ranking.features import FeatureOptions, PageFeatures
from scrapy_srv.fields.ranking.field import FieldRanker, options_from
from scrapy_srv.fields.ranking.kind import Kind
from scrapy_srv.fields.ranking.linear import Scorer
from scrapy_srv.fields.srv.registry import feature_named
from scrapy_srv.page import Page
from scrapy_srv.schema.report import Progress
from scrapy_srv.schema.spec import Answer, Example, FieldSpec


@dataclass(frozen=True)
class Ranker:
    """Finds fields on pages whose layout it has never seen. `fields` has those that it learned."""

    reading: FeatureOptions
    fields: dict[str, FieldRanker] = field(default_factory=dict)
    kind: Kind | None = None

    @classmethod
    def train(
        cls,
        specs: dict[str, FieldSpec],
        examples: Sequence[Example],
        *,
        feature_set: str = "modern",
        progress: Progress | None = None,
    ) -> Self:
        """Fit each field that has enough labels. `feature_set` is what SRV's rules may test."""
        from scrapy_srv.fields.ranking.training import train_fields

        return cls(*train_fields(specs, examples, feature_set, progress or (lambda *_: None)))

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        """The best answer, however unsure, to each of these fields that was learned."""
        known = [name for name in names if name in self.fields]
        if not known:
            return {}
        view = PageFeatures(page, self.reading)
        doubt = self.kind.doubt(view) if self.kind else 0.0
        prefiltered = dict(
            zip(self.fields, self._prefilters.scores(view.prefilter_blocks).T, strict=True)
        )
        return {name: self.fields[name].answer(view, prefiltered[name], doubt) for name in known}

    @cached_property
    def _prefilters(self) -> Scorer:
        return Scorer.stacked([own.cascade.prefilter for own in self.fields.values()])

    def describe(self, name: str) -> list[str]:
        return self.fields[name].describe() if name in self.fields else []

    def to_data(self) -> dict[str, Any]:
        reach = asdict(self.reading.reach)
        return {
            "reach": {k: sorted(v) if isinstance(v, frozenset) else v for k, v in reach.items()},
            "lexicon": " ".join(sorted(self.reading.lexicon)),
            "features": [feature.name for feature in self.reading.features],
            "kind": self.kind and self.kind.to_data(),
            "fields": {name: own.to_data() for name, own in self.fields.items()},
        }

    @classmethod
    def from_data(cls, data: Any, specs: dict[str, FieldSpec]) -> Self:
        try:
            reading = FeatureOptions(
                options_from(Reach(), data["reach"]),
                frozenset(data["lexicon"].split()),
                tuple(feature_named(name, relational=False) for name in data["features"]),
            )
            fields = {n: FieldRanker.from_data(own, specs[n]) for n, own in data["fields"].items()}
            for own in fields.values():
                own.cascade.check()
            return cls(reading, fields, Kind.from_data(data["kind"]) if data["kind"] else None)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise ModelError(f"the model's ranker is damaged: {error!r:.200}") from error
