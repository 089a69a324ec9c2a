"""Older model files as the next format has them. Each step works on plain JSON data."""

import re
from typing import Any, TypeAlias

from scrapy_srv.fields.layouts.cues import NAMING
from scrapy_srv.fields.layouts.voting import shipped_weights
from scrapy_srv.schema.spec import read_specs
from scrapy_srv.utils.structs import to_plain

_Data: TypeAlias = dict[str, Any]
_FORMER = re.compile(
    r"/(?:del|s|strike)\b|was|old|list|reg|rrp|uvp|compare|original|sav|strike|through|retail", re.I
)


def _from_format_1(model: _Data) -> _Data:
    fields = to_plain(read_specs(model["fields"]))
    # Format 1 did not tell hidden text from other text, so its rules may lie in either.
    specs = {name: {**spec, "hidden": True} for name, spec in fields.items()}
    stages = {"sites": _sites, "ranker": _ranker, "srv": _plain}
    images = model["images"]
    return {
        "fields": fields,
        "baseline": model["baseline"],
        "stages": [
            {"type": stage["kind"], **stages[stage["kind"]](stage["data"], specs)}
            for stage in model["stages"]
        ],
        "images": _images(images) if isinstance(images, dict) else images,
    }


def _sites(data: _Data, specs: _Data) -> _Data:
    layouts = {
        site: {
            "rules": {name: _layout_rule(own, specs[name]) for name, own in old["rules"].items()},
            "templates": [[own["fields"], own["landmarks"]] for own in old["templates"]],
        }
        for site, old in data["layouts"].items()
    }
    likeness = data["likeness"]
    if likeness:
        likeness = {**likeness, "specs": {name: specs[name] for name in likeness["profiles"]}}
    return {**data, "layouts": layouts, "likeness": likeness}


def _layout_rule(rule: list[Any], spec: _Data) -> _Data:
    if spec["shape"] == "one":
        locators, weights = [*map(_locator, rule)], shipped_weights().votes
        return {"type": "one", "spec": spec, "locators": locators, "weights": weights}
    plans = [
        {**plan, "parts": {name: [*map(_locator, own)] for name, own in plan["parts"].items()}}
        if spec["shape"] == "records"
        else [*map(_locator, plan)]
        for plan in rule
    ]
    return {"type": spec["shape"], "spec": spec, "plans": plans}


def _locator(data: _Data) -> _Data:
    """Format 1 took a place's first number, so one that was taught a former price must keep it."""
    cut, weights = data["cut"], data["weights"]
    words = " ".join(cue for name in ("path", "label", *NAMING) for cue in weights.get(name, ()))
    shapes = weights.get("shape", ())
    notation = {
        "convention": cut.get("convention", ""),
        "literal": cut.get("literal", False),
        "former": bool(_FORMER.search(words)),
        "several": any(shape.count("9") > 1 for shape in shapes),
    }
    return {**data, "cut": {**cut, "notation": notation}}


def _ranker(data: _Data, specs: _Data) -> _Data:
    kind = data["kind"]
    return {
        "reading": {
            "reach": {**data["reach"], "hidden": True},
            "common_words": data["lexicon"],
            "feature_names": data["features"],
        },
        "kind": kind and {**kind, "indicators": kind["hallmarks"]},
        "fields": {name: _field_ranker(own, specs[name]) for name, own in data["fields"].items()},
    }


def _field_ranker(data: _Data, spec: _Data) -> _Data:
    weights = {n.replace("sieve", "prefilter"): w for n, w in data["judge"]["weights"].items()}
    return {
        "spec": spec,
        "calibrator": {**data["judge"], "weights": weights},
        "cascade": {
            "options": data["habits"],
            "prefilter": _scorer(data["sieve"]),
            "scorer": _scorer(data["scorer"]),
            "rule_sets": [*map(_rule_set, data["rules"])],
        },
    }


def _scorer(data: _Data) -> _Data:
    tables = {
        block: {
            "roles": table["roles"],
            "names": [*table["weights"]],
            "weights": " ".join(table["weights"].values()).split(),
        }
        for block, table in data["tables"].items()
    }
    return {**data, "tables": tables}


def _rule_set(data: _Data) -> _Data:
    return {
        "prior": data["prior"],
        "rules": [[[*map(_predicate, rule["if"])]] for rule in data["rules"]],
        "validation": [[rule["right"], rule["matches"]] for rule in data["rules"]],
    }


def _predicate(data: list[Any]) -> list[Any]:
    match data:
        case ["some", variable, *test]:
            return ["some", variable, test]
        case ["every", *test]:
            return ["every", [[], *test]]
    return data


def _plain(data: _Data, specs: _Data) -> _Data:
    fields = {
        name: {
            "spec": specs[name],
            "rules": _rule_set(own),
            "shortest": own["lengths"][0],
            "longest": own["lengths"][1],
            "convention": own["convention"],
        }
        for name, own in data["fields"].items()
    }
    return {**data, "fields": fields}


def _images(data: _Data) -> _Data:
    adaptation = data["adaptation"]
    members = [{"type": kind, **member} for kind, member in data["relevance"].items()]
    return {
        "threshold": data["threshold"],
        "adaptation": adaptation and {**adaptation, "feature_names": adaptation["features"]},
        "scorer": {**data, "feature_names": data["features"], "relevance": {"members": members}},
    }


MIGRATIONS = [_from_format_1]
"""The first step takes format 1 to format 2, and so on."""
