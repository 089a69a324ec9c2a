"""The fitted ranker for all the fields of a model."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from scrapy_srv.fields.ranking.features import FeatureOptions, PageFeatures
from scrapy_srv.fields.ranking.field import FieldRanker
from scrapy_srv.fields.ranking.kind import Kind
from scrapy_srv.fields.ranking.linear import Scorer
from scrapy_srv.page import Page
from scrapy_srv.schema.report import Progress
from scrapy_srv.schema.spec import Answer, Example, FieldSpec


class Ranker(Struct, tag="ranker", frozen=True, dict=True):
    """Finds fields on pages whose layout it has never seen. `fields` has those that it learned."""

    reading: FeatureOptions
    fields: dict[str, FieldRanker]
    kind: Kind | None = None

    def __post_init__(self) -> None:
        _ = self.reading.features  # Refuses a feature that is not registered.

    @property
    def specs(self) -> list[FieldSpec]:
        return [field.spec for field in self.fields.values()]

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

    def without(self, names: Collection[str]) -> Self:
        return replace(self, fields={n: own for n, own in self.fields.items() if n not in names})

    def describe(self, name: str) -> list[str]:
        return self.fields[name].describe() if name in self.fields else []
