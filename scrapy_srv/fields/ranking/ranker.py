"""The fitted ranker for all the fields of a model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from scrapy_srv.errors import ModelError
from scrapy_srv.fields.ranking.features import View
from scrapy_srv.fields.ranking.field import FieldRanker
from scrapy_srv.fields.ranking.passages import Reach
from scrapy_srv.fields.spec import Answer, FieldSpec, Lesson
from scrapy_srv.page import Page


@dataclass(frozen=True)
class Ranker:
    """Finds fields on pages whose layout it has never seen. `fields` has those that it learned."""

    reach: Reach
    lexicon: frozenset[str]
    fields: dict[str, FieldRanker]

    @classmethod
    def train(
        cls,
        specs: dict[str, FieldSpec],
        lessons: Sequence[Lesson],
        *,
        feature_set: str = "modern",
        progress: Callable[[str, int, int], None] | None = None,
    ) -> Self:
        from scrapy_srv.fields.ranking.training import train_fields

        return cls(*train_fields(specs, lessons, progress or (lambda *_: None)))

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        """The best answer, however unsure, to each of these fields that was learned."""
        known = [name for name in names if name in self.fields]
        if not known:
            return {}
        view = View(page, self.reach, self.lexicon)
        return {name: self.fields[name].answer(view) for name in known}

    def describe(self, name: str) -> list[str]:
        if name not in self.fields:
            return []
        return [f"{weight:+.2f} {cue}" for cue, weight in self.fields[name].scorer.strongest(20)]

    def to_data(self) -> dict[str, Any]:
        return {
            "reach": asdict(self.reach) | {"attributes": sorted(self.reach.attributes)},
            "lexicon": " ".join(sorted(self.lexicon)),
            "fields": {name: field.to_data() for name, field in self.fields.items()},
        }

    @classmethod
    def from_data(cls, data: Any, specs: dict[str, FieldSpec]) -> Self:
        try:
            reach = Reach(**data["reach"] | {"attributes": frozenset(data["reach"]["attributes"])})
            fields = {
                n: FieldRanker.from_data(part, specs[n]) for n, part in data["fields"].items()
            }
            return cls(reach, frozenset(data["lexicon"].split()), fields)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"The model's ranker is damaged: {error!r}") from error
