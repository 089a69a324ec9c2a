"""What training tells its caller: progress, and what became of each label."""

from collections.abc import Callable
from dataclasses import dataclass, field

from scrapy_srv.utils.urls import clean_url

Progress = Callable[[str, int, int], None]
"""Called during long work with the stage's name, the steps done and the steps in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that wants none."""


@dataclass(frozen=True)
class LabelProblem:
    """A label that was left out of training, or that looks wrong."""

    url: str
    field: str
    label: object
    reason: str
    nearest: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "url", clean_url(self.url))

    def __str__(self) -> str:
        label, nearest = clean_url(repr(self.label)), clean_url(repr(self.nearest))
        hint = f"; the nearest is {nearest:.120}" if self.nearest else ""
        return f"{self.url}: {self.field}: {label:.120} {clean_url(self.reason)}{hint}"


@dataclass(frozen=True)
class Ambiguity:
    """A page on which the labels so far allow several values. A label there would settle it."""

    url: str
    field: str
    values: tuple[object, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "url", clean_url(self.url))

    def __str__(self) -> str:
        values = " or ".join(f"{clean_url(repr(value)):.60}" for value in self.values[:3])
        return f"{self.url}: {self.field} could be {values}"


@dataclass
class FieldSummary:
    """How many values a field was given, how many are on their pages, and the rules learned."""

    labels: int = 0
    found: int = 0
    rules: int = 0


@dataclass
class TrainingReport:
    fields: dict[str, FieldSummary] = field(default_factory=dict)
    problems: list[LabelProblem] = field(default_factory=list)
    ambiguities: list[Ambiguity] = field(default_factory=list)
