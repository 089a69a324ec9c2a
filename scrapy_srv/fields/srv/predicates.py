"""SRV's five kinds of predicate. Variables are numbered from 0, and print as ?A, ?B and so on."""

import json
import operator
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct

from scrapy_srv.fields.srv.registry import Feature, FeatureValue, feature_named
from scrapy_srv.page.tokens import Token

MAX_VARIABLES = 4
MAX_PATH = 16

Relop: TypeAlias = Literal["=", "<", ">"]
Path: TypeAlias = tuple[str, ...]
VariableNumber: TypeAlias = Annotated[int, Meta(ge=0, lt=MAX_VARIABLES)]
COMPARE: dict[Relop, Any] = {"=": operator.eq, "<": operator.lt, ">": operator.gt}


class Test(Struct, frozen=True, array_like=True):
    """Follow a path of relational features from a token, and compare a simple feature there.

    It fails where the path leads nowhere. The value False matches whatever is not True.
    """

    path: Annotated[Path, Meta(max_length=MAX_PATH)]
    feature: str
    value: FeatureValue

    def features(self) -> list[Feature]:
        """Raises ModelError if one is not registered."""
        steps = [feature_named(name, relational=True) for name in self.path]
        return [*steps, feature_named(self.feature, relational=False)]

    def holds(self, token: Token) -> bool:
        for name in self.path:
            if (token := feature_named(name, relational=True).function(token)) is None:
                return False
        values = feature_named(self.feature, relational=False).values(token)
        return True not in values if self.value is False else self.value in values

    def __str__(self) -> str:
        return f"{self.feature} {json.dumps(self.value, ensure_ascii=False)}"


class Length(Struct, tag="length", frozen=True, array_like=True):
    """The number of tokens in the fragment."""

    relop: Relop
    n: int

    def __str__(self) -> str:
        return f"length({self.relop} {self.n})"


class Some(Struct, tag="some", frozen=True, array_like=True):
    """The token bound to a variable passes a test. Distinct variables bind distinct tokens."""

    variable: VariableNumber
    test: Test

    def __str__(self) -> str:
        return f"some({_name(self.variable)} [{' '.join(self.test.path)}] {self.test})"


class Every(Struct, tag="every", frozen=True, array_like=True):
    """Each token of the fragment passes a test, whose path is empty."""

    test: Test

    def __str__(self) -> str:
        return f"every({self.test})"


class Position(Struct, tag="position", frozen=True, array_like=True):
    """How many tokens of the fragment lie before a variable's token, or after it."""

    variable: VariableNumber
    from_last: bool
    relop: Relop
    n: int

    def __str__(self) -> str:
        side = "fromlast" if self.from_last else "fromfirst"
        return f"position({_name(self.variable)} {side} {self.relop} {self.n})"


class Relpos(Struct, tag="relpos", frozen=True, array_like=True):
    """How far the second variable's token lies after the first's."""

    first: VariableNumber
    second: VariableNumber
    relop: Relop
    n: int

    def __str__(self) -> str:
        return f"relpos({_name(self.first)} {_name(self.second)} {self.relop} {self.n})"


Predicate: TypeAlias = Length | Some | Every | Position | Relpos


def _name(variable: int) -> str:
    return f"?{chr(ord('A') + variable)}"
