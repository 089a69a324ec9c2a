"""Features of a candidate's own text, and of how it sits among the words around it."""

from collections.abc import Iterator
from functools import lru_cache

from scrapy_srv.fields.ranking.candidates import Span, Window
from scrapy_srv.fields.ranking.passages import Passages, bounds
from scrapy_srv.fields.ranking.words import at_least, kind_of, outline, rounded, shape_of, stems


def spelling(passages: Passages, candidate: Span) -> list[str]:
    if candidate.window is None:
        return _of_passage(candidate.text)
    return [*_of_tokens(candidate, candidate.window), *_of_edges(passages, candidate)]


def _of_passage(text: str) -> list[str]:
    words = stems(text[:70]) or [""]
    return [
        f"length {rounded(len(text) // 4)}",
        f"starts {outline(text, 2)}",
        f"ends {kind_of(text[-1])}",
        f"starts with {words[0]}",
        *[f"word {word}" for word in dict.fromkeys(words[:14])],
    ]


def _of_tokens(candidate: Span, window: Window) -> list[str]:
    text, words, first, end = candidate.text, window.words, candidate.first, candidate.last + 1
    shapes = [*map(shape_of, words[first:end])] or [""]
    kinds = "".join(sorted(set(map(kind_of, words[first:end]))))
    return [
        f"tokens {rounded(end - first)}",
        f"length {rounded(len(text) // 2)}",
        f"shape {' '.join(shapes[:7])}",
        f"kinds {kinds} spaced={' ' in text}",
        f"follows {' '.join(words[max(0, first - 2) : first]).lower()[:40]}",
        f"left edge {shape_of(words[first - 1]) if first > 0 else ''} {shapes[0]}",
        f"right edge {shapes[-1]} {shape_of(words[end]) if end < len(words) else ''}",
        *at_least("digits", sum(map(str.isdigit, text[:40]))),
        *[f"read as {way}" for way in candidate.ways],
        *["spans lines"] * ("\n" in text),
        *["unbalanced"] * (text.count("(") != text.count(")") or text.count('"') % 2),
    ]


def _of_edges(passages: Passages, candidate: Span) -> Iterator[str]:
    text, low, high = bounds(passages, candidate.row)
    start, end = candidate.start, candidate.end
    opens = _edge(text[start - 1 : start], text[start - 2 : start - 1], start == low)
    closes = _edge(text[end : end + 1], text[end + 1 : end + 2], end == high)
    yield from (f"opens at {opens}", f"closes at {closes}", f"from {opens} to {closes}")
    if end > high:
        yield "runs on"
    if candidate.row < passages.visible and (spacing := passages.page.flow.spacing):
        for side, offset in ("after", start), ("before", end + 1):
            if offset in spacing:
                yield f"{side} {_spacing(spacing[offset])}"


def _edge(next_char: str, then: str, of_passage: bool) -> str:
    """What lies just outside one end of a candidate."""
    if next_char in "\n":
        return "line"
    if of_passage:
        return "passage"
    if next_char == " ":
        return "space"
    return "word" if next_char.isalnum() else "joint" if then.isalnum() else "sign"


def _spacing(space: str) -> str:
    """The white space before a line of preformatted text."""
    blank, indent = space.count("\n") > 1, len(space.rpartition("\n")[2])
    return "blank line" if blank else f"indent {min(indent, 8) // 4}"


@lru_cache(maxsize=16384)
def token_features(word: str, common: bool) -> tuple[str, ...]:
    lower, shape = word.lower()[:30], shape_of(word)
    if not word[0].isalnum():
        return (f"'{lower}'", "a sign", f"shape {shape}")
    if word[0].isdigit():
        return (f"'{lower}'", f"shape {shape}", "digits")
    found = (f"'{lower}'", f"shape {shape}", f"{'common' if common else 'rare'} {kind_of(word)}")
    return (*found, f"'{lower[:4]}…'", f"'…{lower[-3:]}'") if len(word) > 3 else found
