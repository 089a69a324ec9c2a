"""A locator as a model file holds it. What could fail on a page is refused here."""

import re
from math import inf
from typing import Any

from scrapy_srv.fields.layouts.cues import PROJECT, Cue, own_families
from scrapy_srv.fields.layouts.cuts import Cut
from scrapy_srv.fields.layouts.locator import Locator
from scrapy_srv.fields.layouts.places import KINDS, Address, matcher

_ATTRIBUTE = re.compile(r"@[\w:.-]+")
_TESTS = ("marks", "required", "excluded")


def write_locator(locator: Locator) -> dict[str, Any]:
    optional = {"reach": locator.reach, "fences": locator.fences}
    return {
        "kind": locator.kind,
        "reliability": locator.reliability,
        "twins": locator.twins,
        **{name: value for name, value in optional.items() if value is not None},
        "cut": locator.cut.to_data(),
        **{name: [list(cue) for cue in getattr(locator, name)] for name in _TESTS},
        "anchor": locator.anchor,
        "weights": locator.weights,
        "caps": locator.caps,
        "addresses": [" ".join(f"{t} {n}" for t, n in address) for address in locator.addresses],
    }


def read_locator(data: dict[str, Any]) -> Locator:
    weights = {
        name: {value: float(weight) for value, weight in values.items()}
        for name, values in data["weights"].items()
    }
    marks, required, excluded = (tuple(map(_cue, data[name])) for name in _TESTS)
    locator = Locator(
        kind=str(data["kind"]),
        weights=weights,
        caps={name: float(data["caps"][name]) for name in weights},
        cut=Cut.from_data(data["cut"]),
        addresses=tuple(map(_address, data["addresses"])),
        marks=marks,
        required=required,
        excluded=excluded,
        anchor=_cue(data["anchor"]) if data["anchor"] else None,
        reliability=float(data["reliability"]),
        twins=int(data["twins"]),
        reach=int(data["reach"]) if "reach" in data else None,
        fences={k: bool(v) for k, v in data["fences"].items()} if "fences" in data else None,
    )
    _check(locator)
    return locator


def _cue(pair: Any) -> Cue:
    family, value = pair
    return Cue(str(family), str(value))


def _address(text: str) -> Address:
    steps = text.split(" ")
    if not all(rank.isdecimal() and len(rank) < 9 for rank in steps[1::2]):
        raise ValueError(f"{text!r} is no address")
    return tuple(zip(map(matcher, steps[::2]), map(int, steps[1::2]), strict=True))


def _check(locator: Locator) -> None:
    kind = locator.kind
    if kind not in KINDS and not _ATTRIBUTE.fullmatch(kind):
        raise ValueError(f"{kind!r} is no kind of place")
    # Asking for the families also refuses the load if a project's feature is missing.
    for name in locator.families:
        if name not in own_families(kind) and not name.startswith(PROJECT):
            raise ValueError(f"{name!r} is no cue of a place of the kind {kind!r}")
    for name, weights in locator.weights.items():
        if not (weights and all(0 <= n < inf for n in (locator.caps[name], *weights.values()))):
            raise ValueError(f"the cue {name!r} has no weight")
    if not 0 <= locator.reliability <= 1:
        raise ValueError(f"a reliability is {locator.reliability}")
