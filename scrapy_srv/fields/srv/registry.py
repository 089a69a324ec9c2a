"""Token features by name: ours, in three sets, and those that a project adds."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar, overload

from scrapy_srv.errors import ModelError, TrainingError
from scrapy_srv.page.tokens import Token

FEATURE_SETS = ("core", "html", "modern")
"""Each set includes those before it, and every set includes the project's own features."""

FeatureValue: TypeAlias = str | bool
Scope: TypeAlias = Literal["text", "node", "token"]
Function = TypeVar("Function", bound=Callable[[Token], Any])


@dataclass(frozen=True)
class Feature:
    """A function of a token. A relational one gives another token, a simple one gives values.

    `scope` is what the value depends on. Tokens with the same text, or in the same text node,
    share one call.
    """

    name: str
    function: Callable[[Token], Any]
    relational: bool = False
    scope: Scope = "token"
    feature_set: str | None = None

    def values(self, token: Token) -> Collection[FeatureValue]:
        """What a simple feature says of a token. False and None say nothing."""
        value = self.function(token)
        if value is None or value is False:
            return ()
        if value is True or isinstance(value, str):
            return (value,)
        if isinstance(value, Iterable):
            return sorted({str(part) for part in value})
        return (str(value),)


_FEATURES: dict[str, Feature] = {}


@overload
def feature(function: Function, /) -> Function: ...
@overload
def feature(
    *, name: str | None = None, relational: bool = False
) -> Callable[[Function], Function]: ...
def feature(
    function: Function | None = None, /, *, name: str | None = None, relational: bool = False
) -> Function | Callable[[Function], Function]:
    """Register a function of a token as a feature, under its own name unless another is given.

    A simple feature returns a bool, a string, a whole number, several strings, or None.
    A relational one returns another token, or None.
    """
    decorator = registering(None, name=name, relational=relational)
    return decorator if function is None else decorator(function)


def registering(
    feature_set: str | None,
    scope: Scope = "token",
    *,
    name: str | None = None,
    relational: bool = False,
) -> Callable[[Function], Function]:
    """A decorator that adds features to one of our sets, or with None to the project's."""

    def register(function: Function) -> Function:
        new = Feature(name or function.__name__, function, relational, scope, feature_set)
        old = _FEATURES.get(new.name)
        # A module that is run again, as in a notebook, may replace its own features.
        if old and old.function.__module__ != function.__module__:
            raise ValueError(f"{old.function.__module__} already has a feature named {new.name!r}")
        _FEATURES[new.name] = new
        return function

    return register


def feature_named(name: str, *, relational: bool) -> Feature:
    """The feature that a model refers to."""
    found = _FEATURES.get(name)
    if found is None or found.relational != relational:
        raise ModelError(
            f"the model needs the {'relational' if relational else 'simple'} feature {name!r:.80}, "
            "which is not registered; import the module that defines it before loading the model, "
            "or list that module in SRV_FEATURE_MODULES"
        )
    return found


def features_of(feature_set: str) -> list[Feature]:
    """The features of a set, in an order that does not depend on the order of imports."""
    if feature_set not in FEATURE_SETS:
        raise TrainingError(
            f"there is no feature set {feature_set!r}; choose from {', '.join(FEATURE_SETS)}"
        )
    included = FEATURE_SETS[: FEATURE_SETS.index(feature_set) + 1]
    ours = [f for name in included for f in _FEATURES.values() if f.feature_set == name]
    return ours + project_features()


def project_features() -> list[Feature]:
    return [found for _, found in sorted(_FEATURES.items()) if found.feature_set is None]
