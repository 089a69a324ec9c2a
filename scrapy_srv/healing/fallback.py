"""A selector that stands in for a broken one until the run ends."""

from collections import Counter
from typing import Any

from scrapy_srv.healing.queries import Query, cost, queries_for
from scrapy_srv.healing.rows import Guess
from scrapy_srv.healing.spelling import Spelling
from scrapy_srv.healing.values import in_form, leaves, plain
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import FieldSpec
from scrapy_srv.store.credentials import clean_label

LEAST_PAGES = 2
RIGHT_FOR_ONE_ERROR = 20
MOST_SEARCHES = 6
KEPT, VOTERS = 30, 5
SETTLED = 10


class Fallback:
    """It is found where pages still have their remembered values, and tried on each such page."""

    def __init__(self, spec: FieldSpec, spelling: Spelling) -> None:
        self._spec = spec
        self._spelling = spelling
        self._records: dict[Query, Counter[bool]] = {}
        self._values: set[str] = set()
        self._searches = 0

    def test(self, page: Page, remembered: Any) -> None:
        """`remembered` is a plain value that the page still has, or None if it had none."""
        for query, record in self._records.items():
            # Giving nothing where there was nothing is easy, so it earns no trust.
            if (given := self._spelled(query, page)) is not None or remembered is not None:
                record[given == remembered] += 1
        if remembered is None:
            return
        if len(self._values) < LEAST_PAGES:
            self._values.add(repr(remembered))
        if self._searches < MOST_SEARCHES and not any(map(_is_sound, self._records.values())):
            self._search(page, remembered)
        best = sorted(self._records, key=lambda it: (-_confidence(self._records[it]), cost(it)))
        is_settled = best and self._records[best[0]][True] >= SETTLED
        self._records = {it: self._records[it] for it in best[: VOTERS * 2 if is_settled else KEPT]}

    def guess(self, page: Page, *, is_checked: bool) -> Guess | None:
        """What most of the best selectors give. None if there are none to trust.

        An answer that `is_checked` against the page's remembered value needs less of a record.
        """
        records = self._records
        least = 1 if is_checked and self._searches == 1 else LEAST_PAGES
        trusted = [it for it, own in records.items() if own[True] >= least and _is_sound(own)]
        # One value is no test of a place, since anything constant gives it.
        if not trusted or not (is_checked or len(self._values) >= LEAST_PAGES):
            return None
        voters = [it for it in trusted if records[it] == records[trusted[0]]][:VOTERS]
        answers = [self._read(query, page) for query in voters]
        given = [answer for answer in answers if answer is not None]
        best = max(given, key=given.count, default=None)
        is_agreed = 2 * given.count(best) > len(given) and 2 * len(given) >= len(answers)
        return Guess(best if is_agreed else None, _confidence(records[trusted[0]]), True)

    def _search(self, page: Page, remembered: Any) -> None:
        self._searches += 1
        label = in_form(self._spelling.label(remembered, page), self._spec, page)
        many = not self._spelling.is_scalar
        for query in queries_for(page, self._spec, leaves(label)[0], many=many):
            if query not in self._records and self._spelled(query, page) == remembered:
                self._records[query] = Counter([True])

    def _read(self, query: Query, page: Page) -> Any:
        return in_form(self._spelling.label(query.run(page), page), self._spec, page)

    def _spelled(self, query: Query, page: Page) -> Any:
        return clean_label(plain(self._spelling.spell(self._read(query, page), page.url)))


def _is_sound(record: Counter[bool]) -> bool:
    """One error may be a value that has changed, and is still somewhere on its page."""
    return record[False] <= (record[True] > 3) + record[True] // RIGHT_FOR_ONE_ERROR


def _confidence(record: Counter[bool]) -> float:
    return (record[True] + 1) / (record.total() + 2)
