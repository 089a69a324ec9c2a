"""A stage that hands each page to the built-in model for its kind."""

from collections.abc import Collection
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from scrapy_srv.schema.spec import Answer, FieldSpec


class Switch(Struct, tag="switch", frozen=True):
    """The built-in model `default` gives `field`, whose value picks one of `models` or itself.

    `names` are the fields that these give between them. An item has only its own model's.
    """

    field: str
    default: str
    models: dict[str, str]
    names: tuple[str, ...] = ()

    @property
    def specs(self) -> list[FieldSpec]:
        return []

    def model_for(self, kind: Answer | None) -> str:
        return self.models.get(str(kind.value), self.default) if kind else self.default

    def without(self, names: Collection[str]) -> Self:
        return replace(self, names=tuple(name for name in self.names if name not in names))

    def describe(self, name: str) -> list[str]:
        if name != self.field:
            return []
        cases = [f"{value}: builtin:{model}" for value, model in self.models.items()]
        return ["\n".join([f"% by {name}", *cases, f"any other: builtin:{self.default}"])]
