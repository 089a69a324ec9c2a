"""The paper's two straw men, Rote and Guess. Neither knows records or pictures."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import TypeAlias

from scrapy_srv.errors import PageError
from scrapy_srv.evaluation.outcomes import RawExample, ScoredAnswer, judge_field
from scrapy_srv.fields.srv.marking import Document
from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Token
from scrapy_srv.schema.spec import as_list
from scrapy_srv.values.forms import Scalar, form_of

Phrase: TypeAlias = tuple[str, ...]


class TaggedPage:
    """A page's words, and the phrases that are instances of each field, with their values."""

    def __init__(self, example: RawExample) -> None:
        self.example = example
        try:
            document = Document(Page.of(example["html"], example["url"]))
        except PageError:
            document = Document(Page.of(""))
        self.words = _phrase(document.sequences[0])
        self.instances: dict[str, list[tuple[Phrase, Scalar]]] = {}
        for name, label in example["fields"].items():
            values = as_list(label)
            if all(type(value) in (str, int, float) for value in values):
                self.instances[name] = [
                    (_phrase(fragment), value)
                    for value in dict.fromkeys(values)
                    for fragment in document.instances(value, form_of(value))
                ]


def _phrase(tokens: Iterable[Token]) -> Phrase:
    return tuple(sys.intern(token.text.casefold()) for token in tokens)


class Rote:
    """Predicts whatever was an instance in training, as surely as it was one there."""

    def __init__(self, name: str, pages: Sequence[TaggedPage]) -> None:
        self.name = name
        taught = [page for page in pages if name in page.instances]
        instances = [instance for page in taught for instance in page.instances[name]]
        self._values = dict(instances)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for phrase in self._values:
            self._lengths[phrase[0]].add(len(phrase))
        tagged = Counter(phrase for phrase, _ in instances)
        seen = Counter(phrase for page in taught for phrase in self._known_in(page.words))
        self._confidence = {phrase: min(tagged[phrase] / seen[phrase], 1.0) for phrase in tagged}

    def _known_in(self, words: Phrase) -> Iterator[Phrase]:
        for at, word in enumerate(words):
            for length in sorted(self._lengths.get(word, ())):
                if len(phrase := words[at : at + length]) == length and phrase in self._values:
                    yield phrase

    def judge(self, page: TaggedPage, min_confidence: float) -> ScoredAnswer:
        found = dict.fromkeys(self._known_in(page.words))
        phrases = sorted(found, key=lambda phrase: (-self._confidence[phrase], -len(phrase)))
        many = isinstance(page.example["fields"][self.name], list)
        scored = [(self._values[it], self._confidence[it]) for it in phrases[: None if many else 1]]
        sure = [value for value, confidence in scored if confidence >= min_confidence]
        return judge_field(
            page.example, self.name, sure if many else next(iter(sure), None), scored
        )


def expected_guess(name: str, pages: Iterable[TaggedPage]) -> float | None:
    """How often a random guess is right, when told the number and lengths of the instances."""
    chances = []
    for page in pages:
        lengths = Counter(len(phrase) for phrase, _ in page.instances.get(name, ()))
        each = [lengths[length] / (len(page.words) - length + 1) for length in lengths.elements()]
        if each and not isinstance(page.example["fields"][name], list):
            each = [1 - prod(1 - chance for chance in each)]
        chances += each
    return sum(chances) / len(chances) if chances else None
