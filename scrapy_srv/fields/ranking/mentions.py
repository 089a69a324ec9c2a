"""The numbers and dates in a passage, and the values that each may spell."""

import re
from bisect import bisect_left

from scrapy_srv.fields.ranking.passages import Passages, bounds
from scrapy_srv.values import forms
from scrapy_srv.values.forms import Form, Scalar
from scrapy_srv.values.split_numbers import parted

MAX_MENTIONS = 6
MAX_SCAN = 2000
USUAL = "usual"

_DOUBTFUL = {
    "number": re.compile(r"\D?[1-9]\d{0,2}[.,]\d{3}"),
    "date": re.compile(r"\d\d?\W+\d\d?\W+\d+"),
}


def mention_spans(passages: Passages, row: int, form: Form) -> list[tuple[int, int]]:
    """The mentions in a row. A run has only those that cross from one of its pieces to the next."""
    text, start, end = bounds(passages, row)
    spans = [
        (start + left, start + right)
        for left, right in forms.mentions(form, text[start : min(end, start + MAX_SCAN)])
    ]
    if passages.pieces <= row < passages.visible:
        spans = [span for span in spans if _crosses(passages, *span, form)]
    return spans[:MAX_MENTIONS]


def _crosses(passages: Passages, start: int, end: int, form: Form) -> bool:
    """Markup inside a date's number parts two things, as in `<b>1.2.19</b><b>12:44</b>`."""
    ends = passages.ends
    boundaries = ends[bisect_left(ends, start + 1) : bisect_left(ends, end)]
    if form == "date" and any(
        passages.text[boundary - 1 : boundary + 1].isdecimal() for boundary in boundaries
    ):
        return False
    return bool(boundaries)


def readings(
    form: Form, passages: Passages, row: int, span: tuple[int, int], both_ways: bool = True
) -> dict[Scalar, list[str]]:
    """Each value that a mention such as `03/04/2024` may spell, with its conventions."""
    text, _, limit = bounds(passages, row)
    page, mention = passages.page, text[slice(*span)]
    if form == "number" and row < passages.visible and (whole := parted(page.flow, *span, limit)):
        mention = whole.spelling
    found: dict[Scalar, list[str]] = {}
    doubtful = both_ways and _DOUBTFUL[form].fullmatch(mention)
    for convention in ("", *forms.CONVENTIONS[form][:2]) if doubtful else ("",):
        if (value := forms.read(form, mention, page, convention)) is not None:
            found.setdefault(value, []).append(convention or USUAL)
    return found
