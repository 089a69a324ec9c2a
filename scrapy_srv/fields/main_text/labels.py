"""Which lines of a page a long label was copied from."""

from collections import defaultdict
from itertools import chain

import numpy as np

from scrapy_srv.page.blocks import Floats

RUN = 3
"""The fewest words in a row that count as a match, but for a whole short line."""
MAX_REPEATS = 12


def shares_in(wanted: list[str], by_line: list[list[str]]) -> Floats:
    """The share of each line's words that are in the label. Each of its words is used once."""
    words = list(chain.from_iterable(by_line))
    sources = np.full(len(words), -1)
    is_free = np.ones(len(wanted), bool)
    for length, at, source in sorted(_runs(words, wanted), key=lambda run: (-run[0], run[1])):
        usable = is_free[source : source + length] & (sources[at : at + length] < 0)
        if usable.sum() >= RUN:
            offsets = np.flatnonzero(usable)
            sources[at + offsets], is_free[source + offsets] = source + offsets, False
    sizes = np.array([len(own) for own in by_line])
    found = np.concatenate([[0], np.cumsum(sources >= 0)])[np.cumsum([0, *sizes])]
    shares: Floats = np.diff(found) / sizes.clip(1)
    _match_short_lines(shares, by_line, wanted, is_free.tolist())
    return shares


def _runs(words: list[str], wanted: list[str]) -> list[tuple[int, int, int]]:
    """The length of each longest common run, and where it starts in either text."""
    places = defaultdict(list)
    for source, key in enumerate(zip(*(wanted[n:] for n in range(RUN)), strict=False)):
        places[key].append(source)
    runs: list[list[int]] = []
    running: dict[int, list[int]] = {}
    for at, key in enumerate(zip(*(words[n:] for n in range(RUN)), strict=False)):
        sources = places.get(key, [])
        continued = [n + 1 for n in running if wanted[n + 1 : n + 1 + RUN] == list(key)]
        before, running = running, {}
        for source in dict.fromkeys(continued[:MAX_REPEATS] + sources[:MAX_REPEATS]):
            if (run := before.get(source - 1)) is None:
                runs.append(run := [RUN - 1, at, source])
            run[0] += 1
            running[source] = run
    return [(length, at, source) for length, at, source in runs]


def _match_short_lines(
    shares: Floats, by_line: list[list[str]], wanted: list[str], is_free: list[bool]
) -> None:
    """A line too short for a run is in if the label has it left over, and a line near it is in."""
    places = defaultdict(list)
    for source in np.flatnonzero(is_free).tolist():
        places[wanted[source]].append(source)
    is_near = np.convolve(shares > 0.5, np.ones(7))[3:-3] > 0
    for line in np.flatnonzero(is_near & (shares == 0)).tolist():
        own = by_line[line]
        for source in places.get(own[0], [])[:MAX_REPEATS] if 0 < len(own) < RUN else ():
            span = slice(source, source + len(own))
            if wanted[span] == own and all(is_free[span]):
                shares[line], is_free[span] = 1, [False] * len(own)
                break
