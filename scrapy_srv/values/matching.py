"""When two values are the same, and where a label occurs in a text."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

LONG_TEXT_WORDS = 20

_BLOCK = 256
_LOOK_ALIKES = dict(zip("‘’‚´`“”„«»–—−‐‑⁄", "'''''\"\"\"\"\"-----/", strict=True))
_WORD = re.compile(r"\w+")


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        plain = unicodedata.normalize("NFKD", _LOOK_ALIKES.get(char, char)).casefold()
        kept = (c for c in plain if not c.isspace() and unicodedata.category(c) != "Cf")
        self[code] = folded = "".join(_LOOK_ALIKES.get(c, c) for c in kept)
        return folded


_FOLDING = _Folding()


def fold(text: str) -> str:
    """A text without what people change as they copy it: case, spaces, and styles of quote."""
    if text.isascii():
        return "".join(text.lower().split()).replace("`", "'")
    return text.translate(_FOLDING)


def value_key(value: object) -> str:
    """A string that is equal for two spellings of one value."""
    if isinstance(value, int | float):
        return repr(round(float(value), 6))
    folded = fold(str(value))
    return folded.strip("!\"'()*,-.:;?[]|·•") or folded


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def overlap(first: str, second: str) -> float:
    """The share of their words that two texts have in common."""
    one, other = Counter(words_of(first)), Counter(words_of(second))
    return 2 * (one & other).total() / (one.total() + other.total() or 1)


def same_value(value: object, label: object) -> bool:
    """Whether a value is the labelled one. A long text may differ in a tenth of its words."""
    if value_key(value) == value_key(label):
        return True
    if not (isinstance(value, str) and isinstance(label, str)):
        return False
    return label.count(" ") >= LONG_TEXT_WORDS and overlap(value, label) >= 0.9


def agreement(values: Iterable[object], labels: Iterable[object]) -> float:
    """The F1 of some values against the labels."""
    given, wanted = set(map(value_key, values)), set(map(value_key, labels))
    return 2 * len(given & wanted) / (len(given) + len(wanted) or 1)


class Haystack:
    """A text in which to look for labels, whatever their case and spacing."""

    def __init__(self, text: str) -> None:
        self.text = text
        blocks = [fold(text[at : at + _BLOCK]) for at in range(0, len(text), _BLOCK)]
        self.folded = "".join(blocks)
        self._starts = [0, *accumulate(map(len, blocks))]
        self._ends: dict[int, list[int]] = {}

    def find(self, label: str) -> Iterator[tuple[int, int]]:
        """The offsets of each occurrence, including those that cut a word."""
        needle = fold(label)
        at = self.folded.find(needle) if needle else -1
        while at >= 0:
            yield self._source(at), self._source(at + len(needle) - 1) + 1
            at = self.folded.find(needle, at + len(needle))

    def _source(self, offset: int) -> int:
        """Which character of the text gave a folded one. Only blocks with a match are mapped."""
        block = bisect_right(self._starts, offset) - 1
        if block not in self._ends:
            chars = self.text[block * _BLOCK : (block + 1) * _BLOCK]
            self._ends[block] = list(accumulate(len(_FOLDING[ord(char)]) for char in chars))
        return block * _BLOCK + bisect_right(self._ends[block], offset - self._starts[block])


def is_boundary(text: str, offset: int) -> bool:
    """Whether a value could start or end here: not inside a word, nor inside a number."""
    if offset <= 0 or offset >= len(text):
        return True
    before, after = text[offset - 1], text[offset]
    if before.isdigit() and after in ".,":
        return not text[offset + 1 : offset + 2].isdigit()
    if after.isdigit() and before in ".,":
        return not text[max(offset - 2, 0) : offset - 1].isdigit()
    if before.isdigit() and after.isdigit():
        return False
    # Only scripts with case put spaces between their words.
    return not (_is_cased(before) and _is_cased(after))


def _is_cased(char: str) -> bool:
    return char.lower() != char.upper()
