"""Labels are values, and SRV learns from tagged fragments: find the fragments that they mean."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from scrapy_srv.page import Page
from scrapy_srv.page.tokens import Fragment, Tokens, fragment_text, hidden_sequences
from scrapy_srv.values.forms import FORMS, Form, Scalar, mentions, read
from scrapy_srv.values.matching import Haystack, value_key


class Document:
    """A page as token sequences: its text and, if `hidden`, its meta and JSON-LD values."""

    def __init__(self, page: Page, *, hidden: bool = False) -> None:
        self.page = page
        self.sequences = [Tokens(page), *(hidden_sequences(page) if hidden else ())]

    @cached_property
    def _haystacks(self) -> list[Haystack]:
        return [Haystack(sequence.text) for sequence in self.sequences]

    def value_of(self, fragment: Fragment, form: Form, convention: str = "") -> Scalar | None:
        return read(form, fragment_text(fragment), self.page, convention)

    def instances(self, label: Scalar, form: Form, convention: str = "") -> list[Fragment]:
        """Every fragment that reads as the label."""
        key = value_key(label)
        return [
            fragment
            for fragment in self._likely(label, form)
            if value_key(self.value_of(fragment, form, convention)) == key
        ]

    def _likely(self, label: Scalar, form: Form) -> Iterator[Fragment]:
        for sequence, haystack in zip(self.sequences, self._haystacks, strict=True):
            typed = FORMS[form].typed
            spans = mentions(form, sequence.text, self.page) if typed else haystack.find(str(label))
            yield from filter(None, (sequence.between(*span) for span in spans))

    def at(self, fragments: Sequence[Fragment], xpath: object) -> Sequence[Fragment]:
        """The fragments that lie in the element at a label's position, or else all of them."""
        element = self.page.element_at(xpath) if isinstance(xpath, str) else None
        start, end = (0, 0) if element is None else self.page.flow.spans.get(element, (0, 0))
        visible = (f for f in fragments if f[0].sequence is self.sequences[0])
        return [f for f in visible if start <= f[0].start < end] or fragments
