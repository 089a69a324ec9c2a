"""SRV's five kinds of predicate. Variables are numbered from 0, and print as ?A, ?B and so on."""

import json
import operator
from dataclasses import astuple, dataclass
from typing import Any, Literal, TypeAlias

from scrapy_srv.fields.srv.registry import Feature, FeatureValue, feature_named
from scrapy_srv.page.tokens import Token

MAX_VARIABLES = 4
MAX_PATH = 16

Relop: TypeAlias = Literal["=", "<", ">"]
Path: TypeAlias = tuple[str, ...]
COMPARE: dict[Relop, Any] = {"=": operator.eq, "<": operator.lt, ">": operator.gt}


@dataclass(frozen=True)
class Test:
    """Follow a path of relational features from a token, and compare a simple feature there.

    It fails where the path leads nowhere. The value False matches whatever is not True.
    """

    path: Path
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


@dataclass(frozen=True)
class Length:
    """The number of tokens in the fragment."""

    relop: Relop
    n: int

    def __str__(self) -> str:
        return f"length({self.relop} {self.n})"


@dataclass(frozen=True)
class Some:
    """The token bound to a variable passes a test. Distinct variables bind distinct tokens."""

    variable: int
    test: Test

    def __str__(self) -> str:
        return f"some({_name(self.variable)} [{' '.join(self.test.path)}] {self.test})"


@dataclass(frozen=True)
class Every:
    """Each token of the fragment passes a test, whose path is empty."""

    test: Test

    def __str__(self) -> str:
        return f"every({self.test})"


@dataclass(frozen=True)
class Position:
    """How many tokens of the fragment lie before a variable's token, or after it."""

    variable: int
    from_last: bool
    relop: Relop
    n: int

    def __str__(self) -> str:
        side = "fromlast" if self.from_last else "fromfirst"
        return f"position({_name(self.variable)} {side} {self.relop} {self.n})"


@dataclass(frozen=True)
class Relpos:
    """How far the second variable's token lies after the first's."""

    first: int
    second: int
    relop: Relop
    n: int

    def __str__(self) -> str:
        return f"relpos({_name(self.first)} {_name(self.second)} {self.relop} {self.n})"


Predicate: TypeAlias = Length | Some | Every | Position | Relpos


def _name(variable: int) -> str:
    return f"?{chr(ord('A') + variable)}"


def predicate_to_data(predicate: Predicate) -> list[Any]:
    match predicate:
        case Some(variable, test):
            return ["some", variable, list(test.path), test.feature, test.value]
        case Every(test):
            return ["every", test.feature, test.value]
    return [type(predicate).__name__.lower(), *astuple(predicate)]


def predicate_from_data(data: object, bound: int) -> Predicate:
    """Read a predicate that follows `bound` variables. Raises ValueError if it is not legal."""
    match data:
        case ["length", "=" | "<" | ">" as relop, int(n)]:
            return Length(relop, n)
        case ["every", str(name), str() | bool() as value]:
            return Every(Test((), name, value))
        case ["some", int(variable), list(path), str(name), str() | bool() as value] if (
            0 <= variable <= min(bound, MAX_VARIABLES - 1) and len(path) <= MAX_PATH
        ):
            return Some(variable, Test(tuple(map(str, path)), name, value))
        case ["position", int(variable), bool(from_last), "=" | "<" | ">" as relop, int(n)] if (
            0 <= variable < bound
        ):
            return Position(variable, from_last, relop, n)
        case ["relpos", int(first), int(second), "=" | "<" | ">" as relop, int(n)] if (
            0 <= first < second < bound
        ):
            return Relpos(first, second, relop, n)
    raise ValueError(f"{data!r:.120} is not a legal predicate")
