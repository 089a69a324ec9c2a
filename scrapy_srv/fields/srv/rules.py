"""Rules, how one fragment is matched against them, and the confidence that they give it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from math import prod
from operator import gt

from msgspec import Struct

from scrapy_srv.fields.srv.predicates import (
    COMPARE,
    Every,
    Length,
    Position,
    Predicate,
    Relop,
    Relpos,
    Some,
    Test,
)
from scrapy_srv.fields.srv.registry import Feature
from scrapy_srv.page.tokens import Fragment
from scrapy_srv.utils.structs import Count, Share

M = 1.0
"""The weight of the prior in an m-estimate, as a number of examples."""

UNBOUNDED = 2**30


@dataclass
class Bounds:
    """The whole numbers from `low` to `high`."""

    low: int = 0
    high: int = UNBOUNDED

    def narrow(self, relop: Relop, n: int) -> None:
        if relop != "<":
            self.low = min(max(self.low, n + (relop == ">")), UNBOUNDED)
        if relop != ">":
            self.high = max(min(self.high, n - (relop == "<")), -1)


@dataclass
class Variable:
    """All that a rule asks of one token, apart from its distance to other variables."""

    tests: list[Test] = field(default_factory=list)
    from_first: Bounds = field(default_factory=Bounds)
    from_last: Bounds = field(default_factory=Bounds)

    def choices(self, fragment: Fragment) -> list[int]:
        last = len(fragment) - 1
        low = max(self.from_first.low, last - self.from_last.high)
        high = min(self.from_first.high, last - self.from_last.low)
        return [i for i in range(low, high + 1) if all(t.holds(fragment[i]) for t in self.tests)]


class Rule(Struct, array_like=True, dict=True):
    """A conjunction of predicates, gathered by what they constrain."""

    predicates: tuple[Predicate, ...]

    def __post_init__(self) -> None:
        self.length = Bounds()
        self.every: list[Test] = []
        self.variables: list[Variable] = []
        self.distances: list[Relpos] = []
        for predicate in self.predicates:
            self._gather(predicate)

    def _gather(self, predicate: Predicate) -> None:
        match predicate:
            case Length(relop, n):
                self.length.narrow(relop, n)
            case Every(test):
                self.every.append(test)
            case Some(number, test):
                if number == len(self.variables):
                    self.variables.append(Variable())
                self.variables[number].tests.append(test)
            case Position(number, from_last, relop, n):
                variable = self.variables[number]
                (variable.from_last if from_last else variable.from_first).narrow(relop, n)
            case Relpos(first, second):
                if not first < second < len(self.variables):
                    raise ValueError(f"{predicate} names a variable that is not bound")
                self.distances.append(predicate)

    def __str__(self) -> str:
        return ", ".join(map(str, self.predicates)) or "true"

    def matches(self, fragment: Fragment) -> bool:
        if not self.length.low <= len(fragment) <= self.length.high:
            return False
        choices = []
        for variable in self.variables:
            choices.append(variable.choices(fragment))
            if not choices[-1]:
                return False
        passes = all(test.holds(token) for test in self.every for token in fragment)
        return passes and self.can_bind(choices)

    def can_bind(self, choices: Sequence[Sequence[int]], bound: tuple[int, ...] = ()) -> bool:
        """Whether each variable can take one of its choices, all distinct and rightly spaced."""
        if len(bound) == len(choices):
            return True
        distances = [d for d in self.distances if d.second == len(bound)]
        return any(
            at not in bound
            and all(COMPARE[d.relop](at - bound[d.first], d.n) for d in distances)
            and self.can_bind(choices, (*bound, at))
            for at in choices[len(bound)]
        )


@dataclass(frozen=True)
class RuleSet:
    """Rules, each with its right and total matches in validation.

    `prior` is the share of all fragments that were instances of the field.
    """

    rules: Sequence[Rule] = ()
    validation: Sequence[tuple[Count, Count]] = ()
    prior: Share = 0.0

    def __post_init__(self) -> None:
        if len(self.rules) != len(self.validation) or any(starmap(gt, self.validation)):
            raise ValueError("the rules' counts are impossible")
        self.features()  # Refuses rules that need a feature which is not registered.

    @cached_property
    def accuracies(self) -> list[float]:
        """The m-estimate of each rule's accuracy."""
        return [(right + M * self.prior) / (total + M) for right, total in self.validation]

    def features(self) -> list[Feature]:
        """The features that the rules use, with repeats."""
        predicates = (predicate for rule in self.rules for predicate in rule.predicates)
        return [f for p in predicates if isinstance(p, Some | Every) for f in p.test.features()]

    def matching(self, fragment: Fragment) -> list[int]:
        return [number for number, rule in enumerate(self.rules) if rule.matches(fragment)]

    def confidence(self, matching: Iterable[int]) -> float:
        return 1.0 - prod(1.0 - self.accuracies[number] for number in matching)

    def describe(self, name: str) -> list[str]:
        """Each rule as the paper prints it, under its record in validation."""
        return [
            f"% right in {right} of {total} matches, confidence {accuracy:.2f}\n{name} :-\n  "
            + (",\n  ".join(map(str, rule.predicates)) or "true")
            + "."
            for rule, (right, total), accuracy in zip(
                self.rules, self.validation, self.accuracies, strict=True
            )
        ]
