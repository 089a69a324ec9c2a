"""SRV alone, as published: every fragment is a candidate, and the rules have the last word."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from scrapy_srv.errors import TrainingError
from scrapy_srv.fields.srv.fragments import MAX_LENGTH, Fragments, Scanner
from scrapy_srv.fields.srv.learning import FOLDS, Sample, learn_rules, lengths_of
from scrapy_srv.fields.srv.marking import Document
from scrapy_srv.fields.srv.registry import features_of
from scrapy_srv.fields.srv.rules import RuleSet
from scrapy_srv.fields.srv.table import TokenTable
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Fragment, Token
from scrapy_srv.schema.report import LabelProblem, Progress
from scrapy_srv.schema.spec import Answer, Example, FieldSpec
from scrapy_srv.values.forms import FORMS, Scalar
from scrapy_srv.values.matching import value_key

LIKELY = 0.5
"""A list holds the values that are at least this sure or, if there are none, the surest."""


class FragmentMatch(NamedTuple):
    value: Scalar
    confidence: float
    fragment: Fragment
    rules: list[int]


@dataclass(frozen=True)
class FieldRules:
    """A field's rules, the lengths of fragment that they are for, and how its values are read."""

    spec: FieldSpec
    rules: RuleSet
    shortest: Annotated[int, Meta(ge=1)]
    longest: Annotated[int, Meta(ge=0, le=MAX_LENGTH)]
    convention: str

    def __post_init__(self) -> None:
        if self.convention not in ("", *FORMS[self.spec.form].conventions):
            raise ValueError(f"{self.convention!r} is no way to write a {self.spec.form}")

    def predictions(self, document: Document, table: TokenTable) -> Iterator[FragmentMatch]:
        """Every fragment that a rule matches, in the order of the page."""
        lengths = range(self.shortest, self.longest + 1)
        fragments = Fragments.within(table, document.sequences, lengths)
        scanner, matching = Scanner(fragments), defaultdict(list)
        for number, rule in enumerate(self.rules.rules):
            for index in scanner.matches(rule).tolist():
                matching[index].append(number)
        for index, rules in sorted(matching.items()):
            fragment = fragments[index]
            if (value := document.value_of(fragment, self.spec.form, self.convention)) is not None:
                yield FragmentMatch(value, self.rules.confidence(rules), fragment, rules)

    def answer(self, document: Document, table: TokenTable) -> Answer:
        predictions = list(self.predictions(document, table))
        if not predictions:
            return Answer(self.spec.empty(), 0.0, notes=("no rule matches any fragment",))
        best = max(predictions, key=lambda prediction: prediction.confidence)
        if self.spec.shape == "one":
            element = best.fragment[0].element
            return Answer(best.value, best.confidence, self._cues([best]), elements=element)
        distinct = _distinct(predictions)
        kept = _apart([p for p in distinct if p.confidence >= min(LIKELY, best.confidence)])
        return Answer(
            [p.value for p in kept],
            sum(p.confidence for p in kept) / len(kept),
            self._cues(kept),
            elements=[p.fragment[0].element for p in kept],
            scored=tuple((p.value, p.confidence) for p in distinct),
        )

    def _cues(self, predictions: Iterable[FragmentMatch]) -> tuple[str, ...]:
        numbers = sorted({number for prediction in predictions for number in prediction.rules})
        return tuple(dict.fromkeys(str(self.rules.rules[number]) for number in numbers))


def _distinct(predictions: Iterable[FragmentMatch]) -> list[FragmentMatch]:
    """The surest prediction of each value, where the value first occurs."""
    best: dict[str, FragmentMatch] = {}
    for prediction in predictions:
        key = value_key(prediction.value)
        if key not in best or prediction.confidence > best[key].confidence:
            best[key] = prediction
    return list(best.values())


def _apart(predictions: Sequence[FragmentMatch]) -> list[FragmentMatch]:
    """Of predictions that overlap, only the surest."""
    taken: set[Token] = set()
    kept = []
    for number, prediction in sorted(enumerate(predictions), key=lambda p: -p[1].confidence):
        if taken.isdisjoint(prediction.fragment):
            taken.update(prediction.fragment)
            kept.append(number)
    return [predictions[number] for number in sorted(kept)]


class PlainExtractor(Struct, tag="srv", dict=True):
    """One rule set for each field. `problems` has the labels that training could not use."""

    fields: dict[str, FieldRules]
    hidden: bool

    def __post_init__(self) -> None:
        self.problems: list[LabelProblem] = []
        used = (feature for field in self.fields.values() for feature in field.rules.features())
        self._features = list(dict.fromkeys(used))

    @property
    def specs(self) -> list[FieldSpec]:
        return [field.spec for field in self.fields.values()]

    @classmethod
    def train(
        cls,
        specs: dict[str, FieldSpec],
        examples: Sequence[Example],
        *,
        feature_set: str = "modern",
        progress: Progress | None = None,
    ) -> "PlainExtractor":
        for name, spec in specs.items():
            if spec.shape == "records":
                raise TrainingError(f"plain SRV cannot learn records, such as the field {name!r}")
        hidden = feature_set == "modern"
        table = TokenTable(features_of(feature_set))
        pages = [(example, Document(example.parse(), hidden=hidden)) for example in examples]
        problems: list[LabelProblem] = []
        done = count(1)

        def on_fold() -> None:
            if progress:
                progress("Learning rules", next(done), FOLDS * len(specs))

        fields = {
            name: _learn(spec, pages, table, problems, on_fold) for name, spec in specs.items()
        }
        extractor = cls(fields, hidden)
        extractor.problems = problems
        return extractor

    def answers(self, page: Page, names: Iterable[str]) -> dict[str, Answer]:
        document, table = Document(page, hidden=self.hidden), TokenTable(self._features)
        known = (name for name in names if name in self.fields)
        return {name: self.fields[name].answer(document, table) for name in known}

    def without(self, names: Collection[str]) -> "PlainExtractor":
        kept = {name: own for name, own in self.fields.items() if name not in names}
        return PlainExtractor(kept, self.hidden)

    def describe(self, name: str) -> list[str]:
        return self.fields[name].rules.describe(name) if name in self.fields else []


def _learn(
    spec: FieldSpec,
    pages: Sequence[tuple[Example, Document]],
    table: TokenTable,
    problems: list[LabelProblem],
    on_fold: Callable[[], None],
) -> FieldRules:
    taught = [(example, document) for example, document in pages if spec.name in example.labels]
    conventions = ("", *FORMS[spec.form].conventions)
    marked = {convention: _mark(spec, taught, convention) for convention in conventions}
    convention = min(conventions, key=lambda convention: len(marked[convention][1]))
    samples, lost = marked[convention]
    problems += lost
    rules = learn_rules(samples, table, on_fold=on_fold)
    lengths = lengths_of(samples)
    return FieldRules(spec, rules, lengths.start, lengths.stop - 1, convention)


def _mark(
    spec: FieldSpec, pages: Sequence[tuple[Example, Document]], convention: str
) -> tuple[list[Sample], list[LabelProblem]]:
    """Tag the pages. One whose labels are all missing is left out, not taken to lack the field."""
    samples, problems = [], []
    for example, document in pages:
        labels, positions = example.values(spec.name), example.positions_of(spec.name)
        positives: list[Fragment] = []
        for label, xpath in zip(labels, positions, strict=True):
            found = document.at(document.instances(label, spec.form, convention), xpath)
            positives += (usable := [f for f in found if len(f) <= MAX_LENGTH])
            if not usable:
                reason = (
                    f"is over {MAX_LENGTH} tokens long" if found else "is not in the page's text"
                )
                problems.append(LabelProblem(example.url, spec.name, label, reason))
        if positives or not labels:
            samples.append(Sample(positives, sequences=document.sequences))
    return samples, problems
