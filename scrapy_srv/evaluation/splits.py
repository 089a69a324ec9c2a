"""Ways to part examples into those to teach with and those to test on."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from scrapy_srv.errors import ExamplesError
from scrapy_srv.evaluation.outcomes import RawExample, all_checked

MAX_SITE_FOLDS = 10


class Split(NamedTuple):
    """Numbers of examples. `taught` is in random order, so that its first few are a fair sample."""

    taught: list[int]
    tested: list[int]


class Plan(NamedTuple):
    method: str
    splits: list[Split]


def random_splits(
    examples: Sequence[RawExample], *, teach: int | None = None, repeats: int = 5, seed: int = 0
) -> Plan:
    """Teach with some pages, by default half, and test on the others."""
    total = len(examples)
    teach = teach or max(total // 2, 1)
    if teach >= total:
        raise ExamplesError(f"teaching with {teach} of {total} page(s) leaves none to test on")
    chance = random.Random(seed)
    splits = [_parted(range(total), teach, chance) for _ in range(repeats)]
    return Plan(f"{repeats} random split(s), each teaching with {teach} of {total} pages", splits)


def site_splits(examples: Sequence[RawExample], *, folds: int | None = None, seed: int = 0) -> Plan:
    """Leave each site out in turn or, if there are more sites than folds, each group of sites."""
    sites, chance = _by_site(examples), random.Random(seed)
    if len(sites) < 2 or folds == 1:
        raise ExamplesError(
            'leaving a site out takes two sites and two folds; a page\'s site is its "site" key, '
            "or else its URL's host"
        )
    folds = min(folds or MAX_SITE_FOLDS, len(sites))
    chance.shuffle(sites)
    splits = []
    for fold in range(folds):
        tested = {number for site in sites[fold::folds] for number in site}
        taught = [number for number in range(len(examples)) if number not in tested]
        splits.append(Split(chance.sample(taught, len(taught)), sorted(tested)))
    if folds == len(sites):
        return Plan(f"each of {folds} sites left out in turn", splits)
    return Plan(f"{len(sites)} sites left out in {folds} groups", splits)


def per_site_splits(
    examples: Sequence[RawExample], *, teach: int = 3, repeats: int = 1, seed: int = 0
) -> Plan:
    """Teach a model with a few pages of one site, and test it on that site's other pages."""
    every_site, chance = _by_site(examples), random.Random(seed)
    if not (sites := [site for site in every_site if len(site) > teach]):
        raise ExamplesError(f"no site has more than {teach} page(s), so none is left to test on")
    splits = [_parted(site, teach, chance) for _ in range(repeats) for site in sites]
    method = f"{teach} page(s) a site, {repeats} time(s), on {len(sites)} site(s)"
    if too_small := len(every_site) - len(sites):
        method += f"; {too_small} more had too few pages"
    return Plan(method, splits)


def _parted(numbers: Sequence[int], teach: int, chance: random.Random) -> Split:
    shuffled = chance.sample(numbers, len(numbers))
    return Split(shuffled[:teach], sorted(shuffled[teach:]))


def _by_site(examples: Sequence[RawExample]) -> list[list[int]]:
    sites: dict[str, list[int]] = {}
    for number, example in enumerate(all_checked(examples)):
        sites.setdefault(example["site"], []).append(number)
    return [sites[name] for name in sorted(sites)]
