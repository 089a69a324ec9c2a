"""The image features that are known by name: the package's own, and those that users add."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from scrapy_srv.errors import ModelError
from scrapy_srv.images.candidate import Candidate

Measure = Callable[[Candidate], float]
M = TypeVar("M", bound=Measure)

CUSTOM = "custom"


@dataclass(frozen=True)
class ImageFeature:
    name: str
    group: str
    measure: Measure


FEATURES: dict[str, ImageFeature] = {}


def image_feature(measure: M) -> M:
    """Register a function from a `Candidate` to a number, under the function's name.

    Training uses every registered feature. A model names the ones it used, so they must be
    registered again wherever it is loaded.
    """
    known = FEATURES.get(measure.__name__)
    if known and known.group != CUSTOM:
        raise ValueError(f"{known.name} is a built-in image feature; give yours another name")
    return feature(CUSTOM)(measure)


def feature(group: str) -> Callable[[M], M]:
    """Register a feature in a group, which is the unit of ablation and selection."""

    def register(measure: M) -> M:
        FEATURES[measure.__name__] = ImageFeature(measure.__name__, group, measure)
        return measure

    return register


def features_named(names: Iterable[str]) -> list[ImageFeature]:
    try:
        return [FEATURES[name] for name in names]
    except KeyError as error:
        raise ModelError(
            f"The model needs the image feature {error.args[0]!r}. Import the module that "
            "registers it with @image_feature before loading the model."
        ) from None
