"""The way from a spider's value to a label, and back from a model's answer."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from scrapy_srv.healing.values import CONTAINERS, is_blank, plain
from scrapy_srv.health.presence import Presence
from scrapy_srv.page import Page
from scrapy_srv.schema.spec import as_list

SEPARATORS = (", ", "; ", " | ", " > ", " / ", "\n", ",", ";", "|", "/", " ")
PAGES_TRIED = 6

_TYPES: dict[str, Callable[[Any], Any]] = {
    "str": str,
    "int": lambda value: round(float(value)),
    "float": float,
    "bool": bool,
    "Decimal": Decimal,
    "date": lambda value: date.fromisoformat(value[:10]),
    "datetime": datetime.fromisoformat,
    "dict": dict,
}
_CONTAINERS: dict[str, Callable[[Any], Any]] = {cls.__name__: cls for cls in CONTAINERS}
_NUMBER_FORMATS = (".15g", ".2f", ".1f", ",.2f", ",.15g")
_DATE_FORMATS = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%Y%m%d", "%Y-%m-%d %H:%M:%S"),
    *("%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%SZ"),
)
_AROUND_DIGITS = re.compile(r"(\D*?)-?\d.*?(\D*)", re.DOTALL)
_AROUND_TEXT = re.compile(r"(\s*).*?(\s*)", re.DOTALL)
_LEADS = {f"{mark} " for mark in ":-–—|·•>"}
_OTHER_MARKS = str.maketrans(".,", ",.")


class Spelling(Struct, frozen=True, omit_defaults=True):
    """How a spider writes one field.

    A `single` value is alone in its container, as an ItemLoader leaves it. With a `separator`, a
    list is joined into one string. `placeholder` is what the spider gives for no value.
    `lead` is punctuation that starts every value, as the colon after a caption may.
    """

    type: str = "str"
    container: str = ""
    single: bool = False
    separator: str = ""
    relative: bool = False
    lead: str = ""
    placeholder: Any = None
    parts: dict[str, "Spelling"] = {}
    format: str = ""
    decimal_comma: bool = False
    case: Literal["", "lower", "upper", "title", "capitalize"] = ""
    before: str = ""
    after: str = ""

    @classmethod
    def of(cls, values: Sequence[Any]) -> Self | None:
        """From the types of some values that are not blank. None if a model cannot give those."""
        container = _commonest([type(it).__name__ * isinstance(it, CONTAINERS) for it in values])
        groups = [[*it] if isinstance(it, CONTAINERS) else [it] for it in values]
        entries = [entry for group in groups for entry in group if not is_blank(entry)]
        kinds = ["str" if isinstance(it, str) else type(it).__name__ for it in entries]
        kind = "float" if set(kinds) == {"int", "float"} else _commonest(kinds)
        if kind not in _TYPES or (container and container not in _CONTAINERS):
            return None
        if not (container and kind == "dict"):
            return cls(kind, container, single=bool(container) and len(entries) == len(groups))
        records = [entry for entry in entries if isinstance(entry, dict)]
        parts: dict[str, Spelling] = {}
        for name in dict.fromkeys(name for record in records for name in record):
            own = [it[name] for it in records if not is_blank(it.get(name))]
            part = Spelling.of(own) if own else Spelling()
            if part is None or not part.is_scalar or not isinstance(name, str):
                return None
            parts[name] = part
        return cls(kind, container, parts=parts)

    @property
    def is_scalar(self) -> bool:
        return self.type != "dict" and not self.separator and (self.single or not self.container)

    def is_missing(self, value: Any) -> bool:
        return is_blank(value) or (
            self.placeholder is not None and plain(value) == self.placeholder
        )

    def label(self, value: Any, page: Page) -> Any:
        """None if the spider gave no value."""
        if self.is_missing(value):
            return None
        if self.separator:
            texts = value if isinstance(value, CONTAINERS) else [value]
            return plain([entry for text in texts for entry in str(text).split(self.separator)])
        labels = [self._entry_label(entry, page) for entry in as_list(plain(value))]
        return labels if self.container and not self.single else next(iter(labels), None)

    def spell(self, answer: Any, url: str) -> Any:
        """A model's answer as the spider would have given it, or None if it cannot be so."""
        try:
            entries = [self._spell_entry(entry, url) for entry in as_list(answer)]
        except (ValueError, TypeError, ArithmeticError):
            return None
        if entries and self.separator:
            entries = [self.separator.join(entries)]
        if entries and self.container:
            return _CONTAINERS[self.container](entries)
        return next(iter(entries), None)

    def located(self, shown: Sequence[tuple[Any, Presence]]) -> Self:
        """The reading under which most of these values are on their pages."""
        shown = shown[:PAGES_TRIED]
        if self.parts:
            pairs = [(it, page) for value, page in shown for it in value if isinstance(it, dict)]
            parts = {
                name: part.located([(it[name], page) for it, page in pairs if plain(it.get(name))])
                for name, part in self.parts.items()
            }
            return replace(self, parts=parts)
        if self.type != "str":
            return self
        texts = [str(it) for value, _ in shown for it in (value if self.container else [value])]
        if len(leads := {str(plain(text))[:2] for text in texts}) == 1 and leads <= _LEADS:
            return replace(self, lead=leads.pop())
        for separator in ("\n\n", "\n") if self.is_scalar else ():
            lines = [line for text in texts for line in text.split(separator)]
            if len(lines) >= 1.5 * len(texts) and all(it and it == it.strip() for it in lines):
                return replace(self, separator=separator)

        def found(spelling: Spelling) -> int:
            form = "url" if spelling.relative else "text"
            return sum(
                all(page.holds(form, str(it)) for it in as_list(spelling.label(value, page.page)))
                for value, page in shown
            )

        options = [self, replace(self, relative=True)]
        if self.is_scalar:
            options += (replace(self, separator=separator) for separator in SEPARATORS)
        if (least := found(self)) >= 0.9 * len(shown):
            return self
        best = max(options, key=found)
        is_prose = best.separator == " " and 2 * least >= len(shown)
        return self if is_prose else best

    def fitted(self, pairs: Sequence[tuple[Any, Any]], url: str) -> Self:
        """The spelling that turns most of these answers into the spider's values."""
        pairs = [
            (answer, value)
            for answer, value in pairs
            if plain(answer) is not None and not self.is_missing(value)
        ]
        if self.parts:
            records = [
                (one, other)
                for answer, value in pairs
                for one, other in zip(answer, value, strict=False)
                if isinstance(other, dict)
            ]
            parts = {
                name: part.fitted([(one.get(name), other.get(name)) for one, other in records], url)
                for name, part in self.parts.items()
            }
            return replace(self, parts=parts)

        def right(spelling: Spelling) -> tuple[int, int]:
            spelled = [(spelling.spell(answer, url), value) for answer, value in pairs]
            return (
                sum(plain(one) == plain(other) for one, other in spelled),
                sum(repr(one) == repr(other) for one, other in spelled),  # Spaces and zeros too.
            )

        return max(self._variants(pairs), key=right) if pairs else self

    def _variants(self, pairs: Sequence[tuple[Any, Any]]) -> Iterator[Self]:
        yield self
        is_number = not isinstance(as_list(pairs[0][0])[0], str | dict)
        if self.type not in ("str", "Decimal"):
            return
        around = _AROUND_DIGITS if is_number else _AROUND_TEXT
        texts = (next(iter(it)) if isinstance(it, CONTAINERS) else it for _, it in pairs)
        edges = [match.groups() for text in texts if (match := around.fullmatch(str(text)))]
        before, after = _commonest(edges or [("", "")])
        padded = self if self.separator else replace(self, before=before, after=after)
        if is_number:
            for comma in (False, True):
                yield from (
                    replace(padded, format=it, decimal_comma=comma) for it in _NUMBER_FORMATS
                )
        else:
            cases = ("", "lower", "upper", "title", "capitalize")
            yield from (replace(padded, case=case) for case in cases)
            yield from (replace(padded, format=format_) for format_ in _DATE_FORMATS)

    def _entry_label(self, entry: Any, page: Page) -> Any:
        if self.parts and isinstance(entry, dict):
            return {name: part.label(entry.get(name), page) for name, part in self.parts.items()}
        if isinstance(entry, str) and self.lead:
            entry = entry.removeprefix(self.lead).strip()
        return page.resolve(str(entry)) if self.relative else entry

    def _spell_entry(self, entry: Any, url: str) -> Any:
        if self.parts:
            return {name: part.spell(entry.get(name), url) for name, part in self.parts.items()}
        if self.type not in ("str", "Decimal"):
            return _TYPES[self.type](entry)
        if self.format:
            entry = format(
                datetime.fromisoformat(entry) if "%" in self.format else entry, self.format
            )
        text = str(entry).translate(_OTHER_MARKS if self.decimal_comma else {})
        if self.relative:
            parts = urlsplit(text)
            if parts.netloc == urlsplit(url).netloc:
                text = parts._replace(scheme="", netloc="").geturl()
        text = getattr(text, self.case)() if self.case else text
        return _TYPES[self.type](f"{self.before}{self.lead}{text}{self.after}")


def _commonest(options: Sequence[Any]) -> Any:
    return Counter(options).most_common(1)[0][0]
