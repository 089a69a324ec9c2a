"""A first look at the labels, which settles what to read from pages and what candidates to make."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from scrapy_srv.fields.batches import Item
from scrapy_srv.fields.ranking.candidates import LEAD_IN, LINE_BREAK, Habits
from scrapy_srv.fields.ranking.data import Reach, is_standard
from scrapy_srv.fields.ranking.furniture import KINDS, furniture
from scrapy_srv.fields.ranking.labels import Finder, Sighting
from scrapy_srv.fields.ranking.passages import PIECE_LENGTH, Passages, bounds
from scrapy_srv.fields.ranking.series import members
from scrapy_srv.fields.ranking.words import TOKEN, kind_of, name_stems
from scrapy_srv.fields.spec import FieldSpec, Lesson
from scrapy_srv.page import Element

PAGES = 150
"""How many labelled pages are surveyed for each field."""
WORTHWHILE = 0.04
"""The share of a field's labels that must need a costly kind of reading before it is done."""
MAX_FRAGMENT_TOKENS = 20
LEXICON_SIZE = 4000

Furnishing: TypeAlias = dict[Element, str]

_LOWER_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,20}(?=[ ,])")


@dataclass
class _Tally:
    """What was seen of one field's labels."""

    spec: FieldSpec
    found: int = 0
    cut: int = 0
    deep: int = 0
    hidden: int = 0
    glued: int = 0
    ran_on: int = 0
    joined: int = 0
    listed: int = 0
    unusual: int = 0
    struck: int = 0
    teased: int = 0
    furnished: Counter[str] = field(default_factory=Counter)
    lead_ins: Counter[str] = field(default_factory=Counter)
    spellings: list[str] = field(default_factory=list)
    attributes: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, finder: Finder, lesson: Lesson, kinds: Furnishing) -> None:
        labels, form = lesson.values(self.spec.name), self.spec.form
        by_label = defaultdict(list)
        for sighting in finder.find(labels, form):
            by_label[sighting.label].append(sighting)
        for sightings in by_label.values():
            self._add_label(finder.passages, sightings, lesson.url, kinds)

    def _add_label(
        self, passages: Passages, sightings: list[Sighting], source: str, kinds: Furnishing
    ) -> None:
        plain = []
        for sighting in sightings:
            datum = passages.datum_at(sighting.row)
            if datum is None or is_standard(datum):
                plain.append(sighting)
            elif sighting.whole or (self.spec.form != "text" and not sighting.depth):
                for word in set(name_stems(datum.key)) - {"data"}:
                    self.attributes[word].add(source)
        self.furnished.update(_only_in_furniture(passages, plain, kinds))
        self.found += 1
        self.hidden += not plain
        self.unusual += all(sighting.unusual for sighting in sightings)
        self.struck += any(sighting.struck for sighting in sightings)
        if self.spec.form == "number" and self.spec.shape == "one":
            places = ((one.row, bounds(passages, one.row)[1] + one.depth) for one in sightings)
            self.teased += all(passages.in_teaser(*place) for place in places)
        if plain and not any(sighting.whole for sighting in plain):
            self.cut += 1
            self.glued += all(sighting.glued for sighting in plain)
            self.ran_on += all(sighting.runs_on for sighting in plain)
            self.deep += min(sighting.depth for sighting in plain) > PIECE_LENGTH
        self.lead_ins.update({word for one in plain if (word := _lead_in(passages, one))})
        self.spellings.append(text := (plain or sightings)[0].text)
        if len(members(text, 0, len(text))) > 1:
            self.joined += 1
        else:
            self.listed += any(len(members(*bounds(passages, one.row))) > 1 for one in plain)

    def needs(self, count: int) -> bool:
        return count > WORTHWHILE * self.found

    def attribute_words(self) -> set[str]:
        if not self.needs(2 * self.hidden):
            return set()
        return {word for word, pages in self.attributes.items() if len(pages) > 1}

    def habits(self) -> Habits:
        many, form = self.spec.shape == "many", self.spec.form
        if form != "text" or not self.needs(self.cut):
            both_ways = form == "date" or self.needs(self.unusual)
            current = form == "number" and not self.needs((self.struck + self.teased) // 2)
            return Habits(form, many, both_ways=both_ways, current=current)
        kinds = [
            [*map(kind_of, TOKEN.findall(text.replace("\n", LINE_BREAK)))]
            for text in self.spellings
        ]
        kinds = [tokens for tokens in kinds if tokens]
        lengths = sorted(map(len, kinds))
        median = lengths[len(lengths) // 2]
        if median > MAX_FRAGMENT_TOKENS or (median > 4 and not self.needs(self.cut // 4)):
            return Habits(form, many)
        firsts = Counter(text.partition(" ")[0].lower() for text in self.spellings)
        lead_ins = (word for word, count in self.lead_ins.items() if count > 1 + 4 * firsts[word])
        running = 2 * self.cut > self.found
        return Habits(
            form,
            many,
            fragments=40 + 900 * self.cut // self.found,
            tokens=min(lengths[len(lengths) * 98 // 100] + 1, MAX_FRAGMENT_TOKENS),
            opens=_usual([tokens[0]] for tokens in kinds),
            holds=_usual(kinds, 0),
            closes=_usual([tokens[-1]] for tokens in kinds),
            splits_words=self.needs(self.glued),
            running=running,
            in_series=many and self.joined <= self.listed,
            lead_ins=" ".join(sorted(lead_ins)),
            runs_on=running or self.needs(2 * self.ran_on),
        )


def _lead_in(passages: Passages, sighting: Sighting) -> str:
    """The one word, if any, that a row has before a label."""
    text, start, end = bounds(passages, sighting.row)
    match = LEAD_IN.match(text, start, end)
    return match[1].lower() if match and len(match[0]) == sighting.depth else ""


def _only_in_furniture(passages: Passages, found: list[Sighting], kinds: Furnishing) -> set[str]:
    """The kinds of furniture that a label is in, unless it is also somewhere else."""
    needed: set[str] = set()
    for sighting in [one for one in found if one.whole] or found:
        element = passages.element_at(sighting.row)
        around = () if element is None else (element, *element.iterancestors())
        if not (own := {kinds[ancestor] for ancestor in around if ancestor in kinds}):
            return set()
        needed |= own
    return needed


def _usual(kinds: Iterable[list[str]], share: float = 0.015) -> str:
    sets = [set(tokens) for tokens in kinds]
    counts = Counter(kind for found in sets for kind in found)
    return "".join(sorted(kind for kind, count in counts.items() if count > share * len(sets)))


def spread(pages: Sequence[Item], count: int) -> list[Item]:
    """At most `count` pages, evenly spaced."""
    count = min(count, len(pages))
    return [pages[nth * len(pages) // count] for nth in range(count)]


def survey(
    specs: dict[str, FieldSpec], lessons: Sequence[Lesson]
) -> tuple[Reach, dict[str, Habits], frozenset[str]]:
    """What to read, the habits of each field whose labels were found, and the common words."""
    lengths = [len(str(v)) for lesson in lessons for name in specs for v in lesson.values(name)]
    longest = max(200, 3 * sorted(lengths)[len(lengths) * 99 // 100] // 2) if lengths else 0
    urls = any(spec.form == "url" for spec in specs.values())
    everything = Reach(longest, frozenset("*"), urls=urls)
    tallies = {name: _Tally(spec) for name, spec in specs.items()}
    asked = {
        name: set(map(id, spread([one for one in lessons if one.values(name)], PAGES)))
        for name in specs
    }
    words: Counter[str] = Counter()
    for lesson in lessons:
        if names := [name for name in specs if id(lesson) in asked[name]]:
            finder = Finder(Passages(lesson.parse(), everything))
            words.update(filter(str.islower, set(_LOWER_WORD.findall(finder.passages.text))))
            kinds = {element: kind for kind, element in furniture(finder.passages.page)}
            for name in names:
                tallies[name].add(finder, lesson, kinds)
    found = {name: tally for name, tally in tallies.items() if tally.found}
    habits = {name: tally.habits() for name, tally in found.items()}
    attributes = frozenset(word for tally in found.values() for word in tally.attribute_words())
    prose = any(tally.needs(tally.deep) and habits[name].cuts for name, tally in found.items())
    common = sorted((w for w in words if words[w] > 2), key=lambda word: (-words[word], word))
    lexicon = common[:LEXICON_SIZE] if any(habit.cuts for habit in habits.values()) else []
    needed = {k for t in found.values() for k, n in t.furnished.items() if t.needs(2 * n)}
    return Reach(longest, attributes, prose, urls, KINDS - needed), habits, frozenset(lexicon)
