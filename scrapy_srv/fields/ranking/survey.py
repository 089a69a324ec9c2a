"""A first look at the labels, which settles what to read from pages and what candidates to make."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from scrapy_srv.fields.batches import Item
from scrapy_srv.fields.ranking.candidates import LEAD_IN, LINE_BREAK, CandidateOptions
from scrapy_srv.fields.ranking.data import Reach, is_standard
from scrapy_srv.fields.ranking.labels import LabelRow, RowFinder
from scrapy_srv.fields.ranking.passages import PIECE_LENGTH, Passages, bounds
from scrapy_srv.fields.ranking.series import members
from scrapy_srv.fields.ranking.words import TOKEN, kind_of, name_stems
from scrapy_srv.page import Element
from scrapy_srv.page.boilerplate import KINDS, boilerplate
from scrapy_srv.schema.spec import Example, FieldSpec
from scrapy_srv.values.text import without_job_title

PAGES = 400
"""How many labelled pages are surveyed for each field."""
WORTHWHILE = 0.04
"""The share of a field's labels that must need a costly kind of reading before it is done."""
HIDDEN_SHARE = 0.25
"""Likewise for hidden text, which other pages fill with values that are not theirs."""
REDUCED_SHARE = 0.6
MAX_FRAGMENT_TOKENS = 20
LEXICON_SIZE = 4000

BoilerplateKinds: TypeAlias = dict[Element, str]

_LOWER_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,20}(?=[ ,])")


@dataclass
class _LabelCounts:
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
    relative: int = 0
    teased: int = 0
    money: int = 0
    reduced: int = 0
    in_boilerplate: Counter[str] = field(default_factory=Counter)
    lead_ins: Counter[str] = field(default_factory=Counter)
    spellings: list[str] = field(default_factory=list)
    attributes: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, finder: RowFinder, example: Example, kinds: BoilerplateKinds) -> None:
        labels, form = example.values(self.spec.name), self.spec.form
        by_label = defaultdict(list)
        for label_row in finder.find(labels, form):
            by_label[label_row.label].append(label_row)
        for label_rows in by_label.values():
            self._add_label(finder.passages, label_rows, example.url, kinds)

    def _add_label(
        self, passages: Passages, label_rows: list[LabelRow], source: str, kinds: BoilerplateKinds
    ) -> None:
        plain = []
        for label_row in label_rows:
            datum = passages.datum_at(label_row.row)
            if datum is None or is_standard(datum):
                plain.append(label_row)
            elif label_row.whole or (self.spec.form != "text" and not label_row.depth):
                for word in set(name_stems(datum.key)) - {"data"}:
                    self.attributes[word].add(source)
        self.in_boilerplate.update(_only_in_boilerplate(passages, plain, kinds))
        self.found += 1
        self.hidden += not plain
        self.unusual += all(label_row.unusual for label_row in label_rows)
        self.relative += all(label_row.relative for label_row in label_rows)
        self.money += any(label_row.money for label_row in label_rows)
        self.struck += any(label_row.struck for label_row in label_rows)
        if self.spec.form == "number" and self.spec.shape == "one":
            places = ((one.row, bounds(passages, one.row)[1] + one.depth) for one in label_rows)
            self.teased += all(passages.in_teaser(*place) for place in places)
            priced = (one for one in label_rows if one.money and one.row < passages.visible)
            self.reduced += any(
                passages.span_at(one.row)[0] + one.depth in passages.reduced for one in priced
            )
        if plain and not any(label_row.whole for label_row in plain):
            self.cut += 1
            self.glued += all(label_row.glued for label_row in plain)
            self.ran_on += all(label_row.runs_on for label_row in plain)
            self.deep += min(label_row.depth for label_row in plain) > PIECE_LENGTH
        self.lead_ins.update({word for one in plain if (word := _lead_in(passages, one))})
        self.spellings.append(text := (plain or label_rows)[0].text)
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

    def options(self) -> CandidateOptions:
        many, form = self.spec.shape == "many", self.spec.form
        if form != "text" or not self.needs(self.cut):
            both_ways = form == "date" or self.needs(self.unusual)
            current = form == "number" and not self.needs((self.struck + self.teased) // 2)
            return CandidateOptions(
                form,
                many,
                both_ways=both_ways,
                current=current,
                money=2 * self.money > self.found,
                reduced=self.reduced > REDUCED_SHARE * self.found,
                relative=self.needs(self.relative),
            )
        kinds = [
            [*map(kind_of, TOKEN.findall(text.replace("\n", LINE_BREAK)))]
            for text in self.spellings
        ]
        kinds = [tokens for tokens in kinds if tokens]
        lengths = sorted(map(len, kinds))
        median = lengths[len(lengths) // 2]
        if median > MAX_FRAGMENT_TOKENS or (median > 4 and not self.needs(self.cut // 4)):
            return CandidateOptions(form, many)
        firsts = Counter(text.partition(" ")[0].lower() for text in self.spellings)
        lead_ins = (word for word, count in self.lead_ins.items() if count > 1 + 4 * firsts[word])
        running = 2 * self.cut > self.found
        return CandidateOptions(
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
            job_titles=self.needs(
                sum(without_job_title(text) != (0, len(text)) for text in self.spellings)
            ),
            runs_on=running or self.needs(2 * self.ran_on),
        )


def _lead_in(passages: Passages, label_row: LabelRow) -> str:
    """The one word, if any, that a row has before a label."""
    text, start, end = bounds(passages, label_row.row)
    match = LEAD_IN.match(text, start, end)
    return match[1].lower() if match and len(match[0]) == label_row.depth else ""


def _only_in_boilerplate(
    passages: Passages, found: list[LabelRow], kinds: BoilerplateKinds
) -> set[str]:
    """The kinds of boilerplate that a label is in, unless it is also somewhere else."""
    needed: set[str] = set()
    for label_row in [one for one in found if one.whole] or found:
        element = passages.element_at(label_row.row)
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
    specs: dict[str, FieldSpec], examples: Sequence[Example]
) -> tuple[Reach, dict[str, CandidateOptions], str]:
    """What to read, the options of each field whose labels were found, and the common words."""
    lengths = [len(str(v)) for example in examples for name in specs for v in example.values(name)]
    longest = max(200, 3 * sorted(lengths)[len(lengths) * 99 // 100] // 2) if lengths else 0
    urls = any(spec.form == "url" for spec in specs.values())
    hidden = any(
        sum(name in one.hidden for one in examples)
        > HIDDEN_SHARE * sum(bool(one.values(name)) for one in examples)
        for name in specs
    )
    scripts = any(spec.scripted for spec in specs.values())
    everything = Reach(longest, ("*",), urls=urls, hidden=hidden, scripts=scripts)
    tallies = {name: _LabelCounts(spec) for name, spec in specs.items()}
    asked = {
        name: set(map(id, spread([one for one in examples if one.values(name)], PAGES)))
        for name in specs
    }
    words: Counter[str] = Counter()
    for example in examples:
        if names := [name for name in specs if id(example) in asked[name]]:
            finder = RowFinder(Passages(example.parse(), everything))
            words.update(filter(str.islower, set(_LOWER_WORD.findall(finder.passages.text))))
            kinds = {element: kind for kind, element in boilerplate(finder.passages.page)}
            for name in names:
                tallies[name].add(finder, example, kinds)
    found = {name: tally for name, tally in tallies.items() if tally.found}
    options = {name: tally.options() for name, tally in found.items()}
    attributes = sorted({word for tally in found.values() for word in tally.attribute_words()})
    prose = any(tally.needs(tally.deep) and options[name].cuts for name, tally in found.items())
    common = sorted((w for w in words if words[w] > 2), key=lambda word: (-words[word], word))
    lexicon = (
        common[:LEXICON_SIZE] if any(own_options.cuts for own_options in options.values()) else []
    )
    needed = {k for t in found.values() for k, n in t.in_boilerplate.items() if t.needs(2 * n)}
    skipped = tuple(sorted(KINDS - needed))
    reach = replace(everything, attributes=tuple(attributes), prose=prose, skipped=skipped)
    return reach, options, " ".join(sorted(lexicon))
