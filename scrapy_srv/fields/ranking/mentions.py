"""The numbers and dates in a passage, and the values that each may spell."""

from bisect import bisect_left

from scrapy_srv.fields.ranking.passages import Passages, bounds
from scrapy_srv.values import forms
from scrapy_srv.values.base import USUAL, Excerpt
from scrapy_srv.values.forms import FORMS, Form, Scalar

MAX_MENTIONS = 6
MAX_SCAN = 2000


def mention_spans(
    passages: Passages, row: int, form: Form, relative: bool = True
) -> list[tuple[int, int]]:
    """The mentions in a row. A run has only those that cross from one of its pieces to the next."""
    text, start, end = bounds(passages, row)
    page = passages.page if relative else passages.timeless
    spans = [
        (start + left, start + right)
        for left, right in forms.mentions(form, text[start : min(end, start + MAX_SCAN)], page)
    ]
    if passages.pieces <= row < passages.visible:
        spans = [span for span in spans if _crosses(passages, *span, form)]
    return spans[:MAX_MENTIONS]


def _crosses(passages: Passages, start: int, end: int, form: Form) -> bool:
    """Markup inside a date's number parts two things, as in `<b>1.2.19</b><b>12:44</b>`."""
    ends = passages.ends
    boundaries = ends[bisect_left(ends, start + 1) : bisect_left(ends, end)]
    if form != "number" and any(
        passages.text[boundary - 1 : boundary + 1].isdecimal() for boundary in boundaries
    ):
        return False
    return bool(boundaries)


def readings(
    form: Form, passages: Passages, row: int, span: tuple[int, int], both_ways: bool = True
) -> dict[Scalar, list[str]]:
    """Each value that a mention such as `03/04/2024` may spell, with its conventions."""
    text, _, limit = bounds(passages, row)
    page, is_shown = passages.page, row < passages.visible
    excerpt = Excerpt(text, page, not is_shown, page.flow if is_shown else None, limit)
    if both_ways:
        return FORMS[form].readings(excerpt, span)
    value = FORMS[form].read_mention(excerpt, span)
    return {} if value is None else {value: [USUAL]}
