"""Finding a label in a page's script data, which has too many values to search as one text."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from scrapy_srv.fields.layouts.places import Place, View
from scrapy_srv.page import JsonValue
from scrapy_srv.page.data import TABLE
from scrapy_srv.values.base import Offsets
from scrapy_srv.values.forms import FORMS, Form, Scalar
from scrapy_srv.values.matching import Haystack, fold, is_boundary, value_key

MAX_CONTEXT = 40
"""How much more than the label a value may hold, in characters."""

_WORD = re.compile(r"[A-Za-z0-9]{1,30}")


class DataFinder:
    def __init__(self, view: View) -> None:
        self.view = view
        self._texts: dict[tuple[int, ...], str] = {}

    def find(self, label: Scalar, form: Form, thorough: bool) -> Iterator[tuple[Place, Offsets]]:
        """The values that give a label, or little more than it, and where in each it is.

        A `thorough` search also finds timestamps, and prices in cents.
        """
        is_any = thorough and form in ("date", "datetime")
        needle, folded = "" if is_any else _needle(label, form), fold(str(label))
        cents = str(round(100 * float(label))) if thorough and form == "number" else None
        # Markup may make a value much longer than its text.
        longest = 4 * len(str(label)) + MAX_CONTEXT
        for value in self.view.page.data.values(needle):
            if len(value.raw) > longest or needle not in value.raw:
                continue
            if form == "text" and folded not in self._folded(value):
                continue
            (place,) = self.view.data_places([value])
            if value.raw == cents:
                yield place, (0, len(value.raw))
            context = 0 if value.path[-1] == TABLE else MAX_CONTEXT
            for start, end in self._spans(place, label, form):
                if len(place.text) <= end - start + context:
                    yield place, (start, end)

    def _folded(self, value: JsonValue) -> str:
        if value.owners not in self._texts:
            self._texts[value.owners] = fold(value.text)
        return self._texts[value.owners]

    def _spans(self, place: Place, label: Scalar, form: Form) -> list[Offsets]:
        text = place.text
        if form == "url":
            is_same = unquote(self.view.page.resolve(text) or "") == unquote(str(label))
            return [(0, len(text))] * is_same
        if FORMS[form].typed:
            spans = FORMS[form].find(place.excerpt(text)).get(value_key(label), [])
            # Data is full of ids and sizes with numbers in them.
            return [s for s in spans if form != "number" or len(text) <= s[1] - s[0] + 4]
        found = Haystack(text).find(str(label))
        return [span for span in found if all(is_boundary(text, at) for at in span)]


def _needle(label: Scalar, form: Form) -> str:
    """A piece of the label that no escape in a script changes."""
    if form == "number":
        return str(abs(int(label)))[-3:].lstrip("0")
    if FORMS[form].typed:
        return str(label)[:4] if form != "currency" else str(label)
    text = str(label).rstrip("/").rpartition("/")[2] if form == "url" else str(label)
    return max(_WORD.findall(text[:200]), key=len, default="")
