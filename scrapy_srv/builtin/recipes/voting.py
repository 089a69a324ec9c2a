"""Fit the weights of hypotheses and of their votes.

An episode teaches a few of a site's pages, and asks for each single value on its others.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scrapy_srv.fields.conditional_logit import Options, fit_logit
from scrapy_srv.fields.layouts.hypotheses import Hypothesis, hypotheses
from scrapy_srv.fields.layouts.places import DATA, MARKUP, SOURCES, View
from scrapy_srv.fields.layouts.singles import SingleRule
from scrapy_srv.fields.layouts.teaching import ParsedExample
from scrapy_srv.fields.layouts.voting import Features, Taught, Weights, describe_votes
from scrapy_srv.fields.survey import survey
from scrapy_srv.schema.labels import checked_example
from scrapy_srv.schema.report import no_progress
from scrapy_srv.schema.spec import Example, FieldSpec, as_list
from scrapy_srv.values.matching import same_value

DRAWS = 3
TESTED = 12
SITE_WEIGHT = 30
"""No site counts for more than this many polls, since its pages are all alike."""
PENALTY = 2.0

_SPARED = SOURCES, (MARKUP,), (DATA,)
"""Each episode is also run as if its site had only some of the sources."""


class Poll(NamedTuple):
    """The votes on one field of one page."""

    site: str
    traits: list[Features]
    votes: list[Features]
    right: list[bool]


class _Page(NamedTuple):
    example: Example
    accepted: Mapping[str, list[Any]]


def polls(raw_examples: Iterable[Mapping[str, Any]]) -> Iterator[Poll]:
    """`accept` may give an example's other right answers."""
    sites = defaultdict(list)
    for number, raw in enumerate(raw_examples, 1):
        example = checked_example(raw, number)
        sites[example.site].append(_Page(example, raw.get("accept", {})))
    for site, pages in sites.items():
        for count in (1, 3)[: 1 + (len(pages) > 3)] if len(pages) > 1 else ():
            order = random.Random(f"{site}{count}").sample(pages, len(pages))
            for start in range(0, min(len(pages) - count + 1, count * DRAWS), count):
                others = order[start + count :] + order[:start]
                yield from _episode(order[start : start + count], others[:TESTED])


def _episode(taught: list[_Page], tested: list[_Page]) -> Iterator[Poll]:
    specs, examples, _ = survey([page.example for page in taught], {}, no_progress)
    parsed = [ParsedExample(example) for example in examples]
    views = [View(page.example.parse()) for page in tested]
    for name, spec in specs.items():
        if spec.shape != "one" or spec.is_choice:
            continue
        spec = replace(spec.as_found, hidden=any(name in own.hidden for own in examples))
        pages = [own.taught(spec) for own in parsed if name in own.example.labels]
        found = [own for template in hypotheses(pages, spec) for own in template]
        kept = ([own for own in found if own.locator.source in sources] for sources in _SPARED)
        labels = [label for page in pages for label in page.labels]
        for own in {len(own): own for own in kept if own}.values():
            for page, view in zip(tested, views, strict=True):
                if name in page.example.labels:
                    yield from _poll(spec, own, Taught.of(labels), page, view.of_field(spec))


def _poll(
    spec: FieldSpec, found: list[Hypothesis], taught: Taught, page: _Page, view: View
) -> Iterator[Poll]:
    locators = [own.locator for own in found]
    traits = {id(own.locator): own.traits for own in found}
    votes, asked = SingleRule(spec, locators, {}).votes(view)
    labels = page.accepted.get(spec.name) or as_list(page.example.labels[spec.name])
    if votes:
        yield Poll(
            page.example.site,
            [traits[id(vote.locator)] for vote in votes],
            describe_votes(votes, asked, taught),
            [any(same_value(vote.hit.value, label) for label in labels) for vote in votes],
        )


def fit(found: Sequence[Poll]) -> Weights:
    of_votes = sorted({name for poll in found for own in poll.votes for name in own})
    of_traits = sorted({name for poll in found for own in poll.traits for name in own} - {"bias"})
    names, sizes = [*of_votes, *of_traits, "bias"], Counter(poll.site for poll in found)

    def options(poll: Poll) -> Options:
        rows = (traits | votes for traits, votes in zip(poll.traits, poll.votes, strict=True))
        table = np.array([[row.get(name, 0.0) for name in names] for row in rows], dtype=float)
        return Options(table, np.array(poll.right), min(1.0, SITE_WEIGHT / sizes[poll.site]))

    weights = dict(zip(names, fit_logit([*map(options, found)], PENALTY), strict=True))
    return Weights(
        *({name: weights[name] for name in own} for own in (names[len(of_votes) :], of_votes))
    )


def save(weights: Weights, path: Path) -> None:
    path.write_text(json.dumps(weights._asdict(), indent=1) + "\n", "utf-8")
