"""The first stage: cheap features of every passage, which pick a few for a close look."""

from itertools import repeat
from operator import contains, itemgetter

import numpy as np

from scrapy_srv.fields.ranking.candidates import CandidateOptions
from scrapy_srv.fields.ranking.linear import NO_BAG, Block, Blocks, Floats, Ints
from scrapy_srv.fields.ranking.passages import Passages, namesakes_before
from scrapy_srv.fields.ranking.words import name_bags, stem_bags

KIN_MARGIN = 3.0
HOPELESS = 1.75
"""How many margins behind a row is left out whatever its group, unless it may be a list's item."""
VOICES = 3
"""How many rows are heard from one group of look-alikes, and at least from text and from data."""

_SOURCES = {"meta": 4, "json": 5, "attribute": 6, "url": 7}
_STEPS = np.array([1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 140, 250])
_NUMBERS = Block.of(([str(number)] for number in range(2 * len(_STEPS) + 2)), [], ("",)).names
_NAME_ROLES = ("name", "parent", "above", "above", "far", "far", "far", "wrapper", "previous")
_WORD_ROLES = ("word", "before", "after", "heading")
_MEASURES = ("source", "length", "pieces", "place", "headline", "title", "case", "wrapped", "reach")


def prefilter_features(passages: Passages) -> Blocks:
    return {"names": _names(passages), "words": _words(passages), "measures": _measures(passages)}


def _names(passages: Passages) -> Block:
    """The tags and class names around a passage, or the keys that lead to a datum."""
    bags = dict(passages.distinct_names)
    bag_of = np.append(passages.name_numbers, NO_BAG)
    index = np.full((passages.size, len(_NAME_ROLES)), NO_BAG)
    visible, elements = index[: passages.visible], passages.hosts
    for level in range(7):
        visible[:, level] = bag_of[elements]
        elements = passages.parents[elements]
    visible[:, 7] = bag_of[passages.wrappers]
    visible[:, 8] = bag_of[passages.hosts[passages.first - 1]]
    if passages.data:
        index[passages.visible :, [0, 7, 1]] = [
            (
                key := bags.setdefault(datum.key, len(bags)),
                key,
                bags.setdefault(datum.context, len(bags)),
            )
            for datum in passages.data
        ]
    return Block(name_bags(bags or [""]), index, _NAME_ROLES)


def _words(passages: Passages) -> Block:
    index = np.full((passages.size, len(_WORD_ROLES)), NO_BAG)
    visible, after = index[: passages.visible], passages.last + 1
    visible[:, 0] = passages.first
    visible[:, 1] = passages.first - 1
    visible[:, 2] = np.where(after < passages.pieces, after, NO_BAG)
    visible[:, 3] = passages.headings[passages.first]
    index[passages.visible :, 0] = np.arange(len(passages.data)) + passages.pieces
    texts = passages.heads + [datum.text[:24].replace("\n", " ") for datum in passages.data]
    return Block(stem_bags(texts), index, _WORD_ROLES)


def _measures(passages: Passages) -> Block:
    index = np.full((passages.size, len(_MEASURES)), NO_BAG)
    visible, data = index[: passages.visible], index[passages.visible :]
    first, last = passages.first, passages.last
    lines = np.array([True, *passages.ends_line])
    distance = first - passages.headline
    cases = _cases(passages.heads + [datum.text[:40] for datum in passages.data])
    visible[:, 0] = 2 * lines[first] + lines[last + 1]
    visible[:, 1] = _STEPS.searchsorted(passages.lengths)
    visible[:, 2] = _STEPS.searchsorted(last - first, side="right")
    visible[:, 3] = _STEPS.searchsorted(first, side="right")
    visible[:, 4] = len(_STEPS) + np.sign(distance) * _STEPS.searchsorted(abs(distance), "right")
    visible[:, 5] = _STEPS.searchsorted(passages.in_title[first]) // 2
    visible[:, 6] = cases[first]
    visible[:, 7] = passages.wrappers >= 0
    visible[:, 8] = _STEPS.searchsorted(passages.reaches[first] // 2)
    data[:, 0] = [_SOURCES[datum.source] for datum in passages.data]
    data[:, 1] = _STEPS.searchsorted([len(datum.text) for datum in passages.data])
    data[:, 6] = cases[passages.pieces :]
    return Block(_NUMBERS, index, _MEASURES)


def _cases(texts: list[str]) -> Ints:
    """A number for each text's pattern of capitals, leading digit and spaces."""
    firsts = "".join(map(itemgetter(0), texts))
    flags = (
        *map(str.istitle, texts),
        *map(str.isupper, firsts),
        *map(str.isdigit, firsts),
        *map(contains, texts, repeat(" ")),
    )
    cases: Ints = np.array([1, 2, 4, 8]) @ np.frombuffer(bytes(flags), np.uint8).reshape(4, -1)
    return cases


def shortlist(passages: Passages, scores: Floats, options: CandidateOptions) -> list[int]:
    """The best rows. For a list, so are the look-alikes of the very best.

    Once a group of look-alikes has had its say, such as the prices of other products, its other
    rows wait behind everyone else's. In running text all lines look alike, so there none waits.
    """
    order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    if not len(order):
        return []
    behind = scores[order[0]] - scores[order]
    kin, shown = passages.kin[order], order < passages.visible
    waits = namesakes_before(kin[: behind.searchsorted(options.margin)]) >= VOICES
    queue = np.argsort(waits & (not options.running), kind="stable")[: options.depth]
    kept = np.zeros(len(order), bool)
    for rows in queue, np.flatnonzero(shown)[:VOICES], np.flatnonzero(~shown)[:VOICES]:
        kept[rows] = True
    if options.many:
        leading = behind < KIN_MARGIN
        kept |= leading | (np.bincount(kin[leading & kept], minlength=kin.max() + 1) > 0)[kin]
    if not options.itemised:
        kept &= behind < HOPELESS * options.margin
    chosen: list[int] = order[kept].tolist()
    return chosen
