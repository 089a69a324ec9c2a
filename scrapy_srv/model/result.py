"""What a model returns for one page."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from scrapy_srv.values.forms import Scalar

if TYPE_CHECKING:
    from scrapy_srv.images import ScoredPicture


@dataclass(frozen=True)
class Evidence:
    """A field's best value, however unsure, with the cues that it has and those that it lacks.

    `position` has the value's shape, with the XPath of the element that holds each of its parts.
    `scored` may give each value considered for a list its own confidence.
    `rivals` are the other values that the labels allow on this page, each with its position.
    """

    value: Any
    confidence: float
    matched: tuple[str, ...] = ()
    missed: tuple[str, ...] = ()
    position: Any = None
    scored: tuple[tuple[Scalar, float], ...] = ()
    notes: tuple[str, ...] = ()
    rivals: tuple[tuple[Scalar, str | None], ...] = ()


@dataclass(frozen=True)
class Result:
    """Plain values only: a result keeps neither the response nor its tree alive.

    A `truncated` page nests so deeply that its end is lost, so an empty field may lie there.
    """

    item: dict[str, Any] = field(default_factory=dict)
    confidence: dict[str, float] = field(default_factory=dict)
    evidence: dict[str, Evidence] = field(default_factory=dict, repr=False)
    pictures: list["ScoredPicture"] = field(default_factory=list, repr=False)
    truncated: bool = field(default=False, repr=False)

    @property
    def images(self) -> list[str]:
        return [picture.url for picture in self.pictures if picture.kept]

    @property
    def lead_image(self) -> str | None:
        return next((picture.url for picture in self.pictures if picture.lead), None)
