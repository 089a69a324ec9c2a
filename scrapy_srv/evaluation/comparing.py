"""Which answers are right. Every kind of field comes down to pairing answers with labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import Any
from urllib.parse import urljoin

from scrapy_srv.page import Page, collapse
from scrapy_srv.values.base import Excerpt
from scrapy_srv.values.choices import truth
from scrapy_srv.values.dates import read_date
from scrapy_srv.values.forms import FORMS, form_of, mentions
from scrapy_srv.values.matching import LONG_TEXT_WORDS, overlap, same_value, value_key
from scrapy_srv.values.numerals import read_number
from scrapy_srv.values.rendered import without_markup


def is_empty(value: object) -> bool:
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())


def readings(label: Any, form: str, url: str) -> Iterator[object]:
    """The values that a label stands for. One written as text may be a number, date or link."""
    yield label
    if not isinstance(label, str):
        yield str(label)
    elif form == "url":
        try:
            yield urljoin(url, label.strip())
        except ValueError:
            return
    elif form == "boolean":
        yield truth(label)
    elif form in ("currency", "datetime", "month") and form_of(label) != form:
        for offsets in islice(mentions(form, label), 1):
            yield from FORMS[form].readings(Excerpt(label, Page.of("", url)), offsets)
    elif form == "number" and (span := next(mentions("number", label), None)):
        yield read_number(label[slice(*span)])
    elif form == "date" and form_of(label) != "date":
        text = label[slice(*next(mentions("date", label), (0, 0)))]
        yield from (read_date(text, order) for order in FORMS["date"].conventions if text)


class Expected:
    """Labels in which to look answers up, without comparing each with each."""

    def __init__(self, labels: Sequence[Any], url: str, exact: bool = False) -> None:
        self._exact = exact
        self._key = _exact_key if exact else value_key
        self._labels = [(n, label) for n, label in enumerate(labels) if not is_empty(label)]
        self._long = [(n, it) for n, it in self._labels if str(it).count(" ") >= LONG_TEXT_WORDS]
        self._url = url
        self._by_form: dict[str, dict[str, set[int]]] = {}

    def equal_to(self, answer: Any) -> set[int]:
        """The numbers of the labels that this answer is right for."""
        form = form_of(answer)
        if form not in self._by_form:
            keys = self._by_form[form] = defaultdict[str, set[int]](set)
            for number, label in self._labels:
                for reading in readings(label, form, self._url):
                    keys[self._key(reading)].add(number)
        equal = self._by_form[form].get(self._key(answer))
        if equal or self._exact:
            return equal or set()
        if isinstance(answer, str) and (plain := without_markup(answer)) != answer:
            labels = ((n, without_markup(str(label))) for n, label in self._labels)
            return {n for n, label in labels if overlap(plain, label) >= _least_overlap(label)}
        return {number for number, label in self._long if same_value(answer, label)}


def _least_overlap(label: str) -> float:
    """For text in paragraphs, Markdown or HTML, whose words are what is compared."""
    return 0.9 if label.count(" ") >= LONG_TEXT_WORDS else 1


def _exact_key(value: object) -> str:
    return collapse(value) if isinstance(value, str) else value_key(value)


def as_record(value: Any) -> dict[str, Any]:
    """A record's parts that are not empty. Any other value is a record of one part."""
    parts = value if isinstance(value, Mapping) else {"": value}
    return {name: part for name, part in parts.items() if not is_empty(part)}


def right_parts(
    answers: Sequence[Any], labels: Sequence[Any], url: str, exact: bool = False
) -> list[int]:
    """For each answer, how many of its parts are right.

    Each label is paired with one answer at most: the one that agrees most, or else the first.
    So a record's value counts only in the record that it belongs to. If `exact`, text must
    be equal to the character, and an answer that is out of order is wrong.
    """
    records = [as_record(label) for label in labels]
    names = {name for record in records for name in record}
    columns = {
        name: Expected([record.get(name) for record in records], url, exact) for name in names
    }
    agreement = Counter(
        (number, label)
        for number, answer in enumerate(answers)
        for name, part in as_record(answer).items()
        if name in columns
        for label in columns[name].equal_to(part)
    )
    right, paired = [0] * len(answers), dict[int, int]()
    for (number, label), parts in sorted(agreement.items(), key=lambda item: (-item[1], item[0])):
        if not right[number] and label not in paired:
            right[number] = parts
            paired[label] = number
    if exact:
        for before, after in pairwise(paired[label] for label in sorted(paired)):
            right[after] *= before < after
    return right
