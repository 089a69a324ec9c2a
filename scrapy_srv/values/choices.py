"""The forms `choice` and `boolean`: values that a page shows in words or names of its own."""

import re
from collections import defaultdict
from collections.abc import Sequence

from scrapy_srv.values.base import UNTAUGHT, Excerpt, Notation, Scalar, ValueForm

MAX_LENGTH = 400

_BREAK = re.compile(r"[(),;|!·•\n]|\.(?:\s|\Z)|\s[-–—]\s|(?<=[:：])\s")
_COUNT = re.compile(r"(?<!\w)[1-9]\d*\b")
_TERM = re.compile(r"https?://schema\.org/")
_OPPOSITES = ("true", "false"), ("yes", "no"), ("1", "0")


class Choice(ValueForm):
    name = noun = "choice"

    def read(self, excerpt: Excerpt, notation: Notation = UNTAUGHT) -> Scalar | None:
        """Taught phrases must agree. Of running text, the first phrase must be a taught one."""
        taught = dict(notation.choices)
        phrases = phrases_of(excerpt.text, notation.names)
        values = {taught[phrase] for phrase in phrases if phrase in taught} - {None}
        unknown = [phrase not in taught for phrase in phrases]
        is_contrasted = len(set(taught.values()) - {None}) > 1
        is_known = notation.names or not any(unknown[:1] if is_contrasted else unknown)
        return values.pop() if len(values) == 1 and is_known else None

    def meanings(self, texts: Sequence[str], labels: Sequence[Scalar], names: bool) -> Notation:
        """A phrase that was seen with several labels means none of them."""
        seen: dict[str, set[Scalar]] = defaultdict(set)
        for text, label in zip(texts, labels, strict=True):
            for phrase in phrases_of(text, names):
                seen[phrase].add(label)
        choices = {own: found.pop() if len(found) == 1 else None for own, found in seen.items()}
        return Notation(choices=tuple(sorted(self._implied(choices).items())), names=names)

    def _implied(self, choices: dict[str, Scalar | None]) -> dict[str, Scalar | None]:
        return choices


class Boolean(Choice):
    name, noun = "boolean", "yes or no"

    def fits(self, label: object) -> bool:
        return isinstance(label, bool)

    def read(self, excerpt: Excerpt, notation: Notation = UNTAUGHT) -> Scalar | None:
        return super().read(excerpt, notation) if notation.choices else truth(excerpt.text)

    def _implied(self, choices: dict[str, Scalar | None]) -> dict[str, Scalar | None]:
        implied: dict[str, Scalar | None] = {
            other: not choices[one]
            for pair in _OPPOSITES[:2]
            for one, other in (pair, pair[::-1])
            if choices.get(one) is not None
        }
        return implied | choices


def truth(text: str) -> bool | None:
    """What a person or a spreadsheet means by a word such as `TRUE`."""
    word = text.strip().lower()
    return next((word == yes for yes, no in _OPPOSITES if word in (yes, no)), None)


def phrases_of(text: str, names: bool = False) -> list[str]:
    """A text's phrases without their counts and captions, or each class of some `names`."""
    text = _TERM.sub("", text[:MAX_LENGTH]).casefold()
    if names:
        return text.split()
    pieces = (" ".join(piece.split()) for piece in _BREAK.split(text))
    own = (piece for piece in pieces if piece and not piece.endswith((":", "：")))
    return [_COUNT.sub("9", piece) for piece in own]
