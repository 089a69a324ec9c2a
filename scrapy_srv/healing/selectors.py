"""Finding a selector for a field, and testing it on the pages that a run kept."""

from collections.abc import Sequence
from typing import Any

from scrapy_srv.healing.queries import Query, cost, queries_for
from scrapy_srv.healing.sample import SampledPage
from scrapy_srv.healing.spelling import Spelling
from scrapy_srv.healing.values import agrees, in_form, leaves, plain
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import FieldSpec

SOURCE_PAGES = 3
FIRST_ROUND, FINALISTS = 6, 8


def suggest(name: str, spec: FieldSpec, spelling: Spelling, sample: Sequence[SampledPage]) -> str:
    """The best selector with its record on the pages whose value is known, or an empty string."""
    known = sorted(
        (it for it in sample if name in it.expected), key=lambda it: name not in it.faulty
    )
    cases = [(it.page, _wanted(it.expected[name], spec, spelling, it.page)) for it in known]
    many = any(len(wanted) > 1 for _, wanted in cases)

    def right(query: Query, tests: Sequence[tuple[Page, list[Any]]]) -> int:
        return sum(agrees(in_form(plain(query.run(page)), spec, page), it) for page, it in tests)

    queries: dict[Query, None] = {}
    for page, wanted in [case for case in cases if case[1]][:SOURCE_PAGES]:
        for query in queries_for(page, spec, wanted[0], many=many):
            if query not in queries and right(query, [(page, wanted)]):
                queries[query] = None
    plainest = sorted(queries, key=cost)
    finalists = sorted(plainest, key=lambda query: -right(query, cases[:FIRST_ROUND]))[:FINALISTS]
    scores = {query: right(query, cases) for query in finalists}
    if not scores:
        return ""
    best = max(scores, key=scores.__getitem__)
    record = f"{scores[best]} of {len(cases)} saved pages ({scores[best] / len(cases):.0%})"
    return f"{best}  # right on {record}"


def _wanted(expected: Any, spec: FieldSpec, spelling: Spelling, page: Page) -> list[Any]:
    values = expected if isinstance(expected, list) and spelling.is_scalar else [expected]
    return leaves([in_form(spelling.label(value, page), spec, page) for value in values])
