"""Lines that give several values in a row, such as `Red Fox, Grey Heron and Pine Marten`."""

import regex

MAX_LINE = 600

_MARK = r"\s?[,;/&|·]\s?"
_WORD = r"\p{Lu}[\p{L}\p{M}'’-]{0,30}"
# Not any short word: `de` and `van` stand inside names.
_AND = "&|and|dan|e|en|et|és|i|ja|og|och|și|und|ve|y|и|і|και"
_BETWEEN = regex.compile(
    rf"\b{_WORD}\.? {_WORD}\K(?:,? (?:{_AND}) |{_MARK})(?={_WORD}\.? \p{{Lu}})"
)

JOINT = regex.compile(rf",? (?:\p{{Ll}}{{1,3}}|&) |{_MARK}")
"""What may stand between two values: a comma or the like, or a short word."""
UP_TO_LAST = regex.compile(rf"(?:, {_WORD}(?:\.? {_WORD}){{1,3}}){{0,12}},? (?:{_AND}) ")
"""What stands between any member of a series that ends with "and", and its last member."""


def members(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """A span, cut at each comma or "and" that has two capitalised words on either side."""
    edges = [start]
    if end - start <= MAX_LINE:
        edges += (edge for joint in _BETWEEN.finditer(text, start, end) for edge in joint.span())
    return [*zip(edges[::2], [*edges[1::2], end], strict=True)]
