"""Adapting a model to a site: its surest answers there are the labels for that site's rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from scrapy_srv.errors import PageError
from scrapy_srv.fields.adapted import AdaptedRules
from scrapy_srv.fields.layouts.layout import FieldRule
from scrapy_srv.fields.layouts.teaching import ParsedExample, gives, layout_of, learn_rule
from scrapy_srv.fields.sites import SiteRules
from scrapy_srv.model.model import MIN_CONFIDENCE, Model
from scrapy_srv.page import Element
from scrapy_srv.schema.spec import Answer, Example, FieldSpec, as_list, site_of

MIN_PAGES, MAX_PAGES = 4, 20
SEEDS = 3
TEACHERS = 4
MAJORITY = 0.5
"""The share of the model's confidence on a site that one rule must account for."""


class _Answered(NamedTuple):
    """A page whose labels are the model's best guesses."""

    page: ParsedExample
    answers: dict[str, Answer]


def is_taught(model: Model, site: str) -> bool:
    """Whether a model has rules of its own for a site."""
    return any(
        (isinstance(stage, SiteRules) and site in stage.layouts)
        or (isinstance(stage, AdaptedRules) and site == stage.site)
        for stage in model.stages
    )


def adapt(model: Model, examples: Sequence[Example]) -> AdaptedRules | None:
    """Rules for the one site of these pages, if the model's answers there follow a template."""
    pages = [*_answered(model, examples[:MAX_PAGES])]
    if len(pages) < MIN_PAGES:
        return None
    rules, ceilings, absent = {}, {}, []
    for name, spec in model.fields.items():
        sure = [own for own in pages if _confidence(own, name) >= MIN_CONFIDENCE]
        is_plain = spec == spec.as_found and not spec.is_choice
        if not sure and len(pages) >= MAX_PAGES // 2:
            absent.append(name)
        elif len(sure) > 1 and is_plain and (learned := _learn(spec, pages)):
            rules[name], ceilings[name] = learned
    if not rules:
        return None
    layout = layout_of(rules, [own.page for own in pages])
    return AdaptedRules(site_of(examples[0].url), layout, ceilings, tuple(absent))


def _answered(model: Model, examples: Sequence[Example]) -> Iterator[_Answered]:
    """The pages on which the model gives a value. The others are of another kind."""
    for example in examples:
        try:
            page = example.parse()
            answers = {n: own for n, own in model.answers(page).items() if as_list(own.value)}
        except PageError:
            continue
        if any(own.confidence >= MIN_CONFIDENCE for own in answers.values()):
            labels = {name: own.value for name, own in answers.items()}
            placed = ((name, own.elements) for name, own in answers.items())
            positions = {n: page.xpath_of(at) for n, at in placed if isinstance(at, Element)}
            parsed = ParsedExample(replace(example, labels=labels, positions=positions), page)
            yield _Answered(parsed, answers)


def _confidence(answered: _Answered, name: str) -> float:
    return answered.answers[name].confidence if name in answered.answers else 0.0


def _learn(spec: FieldSpec, pages: list[_Answered]) -> tuple[FieldRule, float] | None:
    """The rule that most of the answers agree with, and how sure the better half of those are."""
    name = spec.name
    ranked = sorted((p for p in pages if name in p.answers), key=lambda p: -_confidence(p, name))

    def agreeing(rule: FieldRule) -> list[_Answered]:
        found = ((own, rule.find(own.page.view).answer.value) for own in ranked)
        return [own for own, value in found if gives(value, own.answers[name].value)]

    def weight(group: list[_Answered]) -> float:
        return sum(_confidence(own, name) for own in group)

    groups: list[list[_Answered]] = []
    left = ranked
    for _ in range(SEEDS):
        if left and weight(left) > max(map(weight, groups), default=0):
            groups.append(group := agreeing(learn_rule(spec, [left[0].page])))
            left = [own for own in left[1:] if own not in group]
    best = max(groups, key=weight)
    if len(best) < 2:
        return None
    others = [own for own in ranked if own not in best and _confidence(own, name) >= MIN_CONFIDENCE]
    if weight(best) <= MAJORITY * weight([*best, *others]):
        return None
    rule = learn_rule(spec, [own.page for own in best[:: len(best) // (TEACHERS + 1) + 1]])
    ceiling = fmean(_confidence(own, name) for own in best[: (len(best) + 1) // 2])
    return (rule, round(ceiling, 4)) if rule.locators and ceiling >= MIN_CONFIDENCE else None
