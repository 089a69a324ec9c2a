"""The search for values after a redesign, and on other sites of the taught kind."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import resources
from itertools import islice
from math import exp, log
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np

from scrapy_srv.fields.layouts.places import View
from scrapy_srv.fields.likeness.measures import Measurer, Measures, plausible
from scrapy_srv.fields.likeness.profile import Profile, holding, segments_for, values_in
from scrapy_srv.fields.likeness.segments import Segment, Segments
from scrapy_srv.page import Page
from scrapy_srv.page.names import names_of
from scrapy_srv.schema.spec import Answer, Example, FieldSpec, site_of
from scrapy_srv.utils.structs import Share, Weight
from scrapy_srv.values.matching import value_key, words_of

NO_LAYOUT = "layout(as taught)"
"""The cue that every answer found by likeness lacks."""

MAX_PAGES = 40
OTHER_SITES_PAGES = 5
"""With fewer taught pages, too little is known of a kind of page to tell it on another site."""

_TESTED = 3
_TOPIC_WORDS, _NEAR_NODES, _FRAME_NAMES = 120, 25, 20


class Weights(NamedTuple):
    """What each measure is worth, for every field and site, and the words that say nothing.

    Beside the measures, `one` and `many` have a `bias` against no answer, and a `lift` that
    turns the winner's log odds into those of its values being right.
    """

    one: dict[str, Weight]
    many: dict[str, Weight]
    kind: dict[str, Weight]
    common: tuple[str, ...]


@cache
def shipped_weights() -> Weights:
    data = json.loads((resources.files(__package__) / "weights.json").read_text("utf-8"))
    return Weights(data["one"], data["many"], data["kind"], tuple(data["common"]))


class Guess(NamedTuple):
    segment: Segment
    measures: dict[str, float]
    chance: float


@dataclass
class Likeness:
    """`topic` has the words that taught pages shared, and `frame` their first and last classes."""

    specs: dict[str, FieldSpec]
    profiles: dict[str, Profile]
    topic: dict[str, Share]
    frame: list[str]
    sites: list[str]
    pages: int
    weights: Weights = field(default_factory=shipped_weights)

    def __post_init__(self) -> None:
        if not self.profiles.keys() <= self.specs.keys():
            raise ValueError("a profile has no field")

    @classmethod
    def train(
        cls,
        specs: dict[str, FieldSpec],
        examples: Sequence[Example],
        weights: Weights | None = None,
    ) -> Self:
        weights = weights or shipped_weights()
        examples = [example for example in examples if any(example.values(name) for name in specs)]
        sample = examples[:: len(examples) // (MAX_PAGES + 1) + 1]
        segmented_pages = [(segments_of(View(own.parse()), specs), own) for own in sample]
        taught = {
            name: [
                (segmented, labels)
                for segmented, example in segmented_pages
                if (labels := example.values(name))
            ]
            for name, spec in specs.items()
            if spec.shape != "records" and spec.form != "url"
        }
        profiles = {
            name: Profile.learn(specs[name], pages) for name, pages in taught.items() if pages
        }
        near: dict[Segments, list[Segment]] = defaultdict(list)
        for name, pages in taught.items():
            for segmented, labels in pages:
                near[segmented] += holding(segmented, specs[name], labels)[:4]
        frames = Counter(
            name for segmented, _ in segmented_pages for name in _frame(segmented.page)
        )
        return cls(
            specs,
            profiles,
            _topic(near, frozenset(weights.common)),
            sorted(name for name, count in frames.items() if count > 0.6 * len(segmented_pages)),
            sorted({site_of(example.url) for example in examples}),
            len(examples),
            weights,
        )

    def tested(self, examples: Sequence[Example]) -> Self:
        """Without the fields that it finds on pages whose labels say that they lack them."""
        wrong = set()
        for name in self.profiles:
            lacking = (own for own in examples if name in own.labels and not own.values(name))
            others = (own for own in lacking if any(map(own.values, own.labels)))
            pages = (segments_of(View(own.parse()), self.specs) for own in islice(others, _TESTED))
            guesses = [self.guess(name, page, self.weights) for page in pages]
            if 2 * sum(bool(own and own.chance >= 0.5) for own in guesses) > len(guesses):
                wrong.add(name)
        return self.without(wrong)

    def search(self, view: View, names: Iterable[str]) -> tuple[dict[str, Answer], float]:
        """The likeliest values if the page is of the taught kind, and the chance of that."""
        segmented, weights = segments_of(view, self.specs), self.weights
        guesses = {name: self.guess(name, segmented, weights) for name in names}
        evidence = self.kind_measures(segmented, guesses).items()
        kind = 1 / (1 + exp(-sum(weights.kind.get(name, 0.0) * value for name, value in evidence)))
        found = [own.segment for own in guesses.values() if own and own.chance > 0.3]
        singles = [segment for segment in found if len(segment.texts) == 1]
        if 2 * sum(map(segmented.is_one_of_many, singles)) > len(singles):
            kind = 0.0
        return {n: self._answer(n, segmented, own, kind) for n, own in guesses.items() if own}, kind

    def without(self, names: Collection[str]) -> Self:
        return replace(
            self,
            specs={name: own for name, own in self.specs.items() if name not in names},
            profiles={name: own for name, own in self.profiles.items() if name not in names},
        )

    def speaks_of(self, url: str) -> bool:
        return site_of(url) in self.sites or self.pages >= OTHER_SITES_PAGES

    def may_be_new_layout(self, view: View) -> bool:
        """Inside the site's old frame, a page without the old layout is a page of another kind."""
        if not self.speaks_of(view.page.url):
            return False
        if len(self.frame) < 4:
            return site_of(view.page.url) not in self.sites
        return fmean(name in view.names for name in self.frame) < 0.6

    def candidates(self, name: str, segmented: Segments) -> list[Segment]:
        spec, profile = self.specs[name], self.profiles[name]
        segments = plausible(segments_for(segmented, spec), profile)
        is_money = spec.form == "number" or profile.notation.unit == "money"
        if spec.form != "text" or is_money:
            segments = [own for own in segments if self.values(name, own, segmented)]
        if not is_money:
            return segments
        segments = [own for own in segments if not segmented.is_inside_number(own)]
        if profile.sizes.get("always struck"):
            return [own for own in segments if segmented.is_former(own)]
        if profile.sizes.get("struck"):
            return segments
        return [own for own in segments if not segmented.is_former(own)]

    def values(self, name: str, segment: Segment, segmented: Segments) -> list[Any]:
        return values_in(segment, segmented, self.specs[name], self.profiles[name].notation)

    def measure(
        self, name: str, segmented: Segments, segments: list[Segment], common: frozenset[str]
    ) -> Measures:
        return Measurer(self.specs[name], self.profiles[name], segmented, segments).measures(common)

    def guess(self, name: str, segmented: Segments, weights: Weights) -> Guess | None:
        """The likeliest value. Its segments pool their odds, against all others and none."""
        spec, segments = self.specs[name], self.candidates(name, segmented)
        if not segments:
            return None
        own = weights.one if spec.shape == "one" else weights.many
        measures = self.measure(name, segmented, segments, frozenset(weights.common))
        chances = np.exp(
            sum(own.get(cue, 0.0) * column for cue, column in measures.items())
            + own.get("bias", 0.0)
        )
        leaders = np.argsort(-chances, kind="stable")[:12]
        keys = [set(map(value_key, self.values(name, segments[at], segmented))) for at in leaders]
        odds = list(zip(keys, chances[leaders].tolist(), strict=True))
        # A list is chosen by the F1 to expect of it, and its confidence is the precision.
        merits = [sum(c * len(own & k) / (len(own) + len(k)) for k, c in odds) for own in keys]
        best = merits.index(max(merits))
        right = sum(chance * len(keys[best] & other) / len(keys[best]) for other, chance in odds)
        wrong = 1 + float(chances.sum()) - right
        right *= exp(own.get("lift", 0.0))
        winner = {cue: float(column[leaders[best]]) for cue, column in measures.items()}
        return Guess(segments[leaders[best]], winner, right / (right + wrong))

    def kind_measures(
        self, segmented: Segments, guesses: dict[str, Guess | None]
    ) -> dict[str, float]:
        """The evidence that a page is about the same kind of thing as the taught ones."""
        chances = sorted(guess.chance if guess else 0.0 for guess in guesses.values())
        found = [guess.measures for guess in guesses.values() if guess and guess.chance > 0.3]
        shared = sum(share for word, share in self.topic.items() if word in segmented.words)
        named = ("label has the field's name", "label as taught", "class has the field's name")
        return {
            "bias": 1.0,
            "chance of the weaker half": fmean(chances[: (len(chances) + 1) // 2]),
            "named fields": sum(max(own[name] for name in named) for own in found) / len(chances),
            "telling words": sum(own["a telling word"] for own in found) / len(chances),
            "topic": log(0.01 + shared / (sum(self.topic.values()) or 1)),
        }

    def _answer(self, name: str, segmented: Segments, guess: Guess, kind: float) -> Answer:
        spec = self.specs[name]
        is_single = spec.shape == "one"
        weights = self.weights.one if is_single else self.weights.many
        worth = {cue: weights.get(cue, 0.0) * value for cue, value in guess.measures.items()}
        ranked = sorted(worth, key=lambda cue: -worth[cue])
        values = self.values(name, guess.segment, segmented)
        return Answer(
            values[0] if is_single else values,
            guess.chance,
            matched=tuple(f"likeness({cue})" for cue in ranked[:4] if worth[cue] > 0),
            missed=(NO_LAYOUT,),
            elements=guess.segment.elements[0] if is_single else guess.segment.elements,
            notes=(
                "found by its likeness to the taught values",
                f"the page is {kind:.0%} likely to be of the taught kind",
            ),
        )

    def describe(self, name: str) -> list[str]:
        if name not in self.profiles:
            return []
        profile = self.profiles[name]
        tables = {
            "label": profile.labels,
            "name": profile.names,
            "shape": profile.shapes,
            "trait": profile.traits,
        }
        clauses = [
            f"  like_{kind}({', '.join(list(table)[:5])})"
            for kind, table in tables.items()
            if table
        ]
        return [f"{name} :-\n  no_taught_layout,\n" + ",\n".join(clauses) + "."]


def segments_of(view: View, specs: dict[str, FieldSpec]) -> Segments:
    """A page's segments, with its hidden text and its script data where the fields need them."""
    is_hidden = all(spec.hidden for spec in specs.values())
    scripts = any(spec.scripted for spec in specs.values())
    return Segments(view.revealed if is_hidden else view, scripts=scripts)


def _frame(page: Page) -> set[str]:
    names = list(
        dict.fromkeys(n for e in page.iter() if e.tag not in ("html", "body") for n in names_of(e))
    )
    count = min(_FRAME_NAMES, len(names) // 4)
    return {*names[:count], *names[len(names) - count :]}


def _topic(near: dict[Segments, list[Segment]], common: frozenset[str]) -> dict[str, float]:
    """The telling words of most pages, above all those in the title and near the values."""
    counts: Counter[str] = Counter()
    for segmented, segments in near.items():
        nodes = {
            n for s in segments if s.node for n in range(s.node - _NEAR_NODES, s.node + _NEAR_NODES)
        }
        texts = (
            segmented.flow.node_text(node)[:100] for node in nodes if 0 <= node < segmented.size
        )
        close = set(words_of(" ".join([segmented.page.title, *texts])))
        counts.update(sorted(w for w in close if len(w) > 2 and w.isalpha() and w not in common))
    shares = ((word, count / len(near)) for word, count in counts.most_common(_TOPIC_WORDS))
    return {word: round(share, 2) for word, share in shares if share > 0.25}
