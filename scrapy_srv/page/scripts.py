"""The documents in a page's scripts and attributes. No script is run, and few are parsed."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, cast

import msgspec

from scrapy_srv.page.visibility import Element

MAX_ATTEMPTS = 2000
"""How many documents are tried on one page."""
MAX_LITERALS = 20_000
"""How many literals of one script are looked at."""
MAX_REREAD = 4
"""How many times over a page's scripts may be read, since broken literals lie in one another."""

RESPONSE = "response"
"""The source of a JSON response's one document."""

_STRING = r""""[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|'[^'\\\n]*+(?:\\.[^'\\\n]*+)*+'"""
_START = re.compile(
    r"""[=(,:]\s*+(\{\s*+(?:["']|[\w$]++\s*:)|\[\s*+[\[{"']|["'`](?:[\[{]|\\x[57]))"""
    rf"|[=:](?<![=!<>]=)\s*+((?:{_STRING}|-?\d[\d.]*+|true|false)(?=\s*[;,}}\n]|\s*\Z))"
)
_PART = re.compile(rf"{_STRING}|`[^`]*+`|//[^\n]*+|/\*.*?(?:\*/|\Z)|[\[\]{{}}]", re.DOTALL)
_WORD = re.compile(r"[\w.-]+")
_FLAG = re.compile(rf"({_STRING})|![01]\b")
_HEX_ESCAPE = re.compile(r"\\x([0-9a-fA-F]{2})|\\.")
_CHUNK = re.compile(r'\s*(?:self|window)\.([\w$.]{1,60}?)\.(?:push|enqueue)\((?:\[\d+,\s*)?(?=")')
_IDENTIFIER = re.compile(r"(?<![\w$])[A-Za-z_$][A-Za-z_$]*\d{0,2}(?![\w$])")
_PLUMBING = frozenset(
    "JSON Object assign const extend freeze let parse push self var window".split()
)
_ATTRIBUTE = re.compile(r"@[a-z][\w.-]*")
_NAME_REACH = 120
_GAP = re.compile(rf"[^;]{{0,{_NAME_REACH}}}?(?={_START.pattern})")
_LOADING: dict[str, Any] = {"strict": False, "parse_float": str}
_decode_whole = msgspec.json.Decoder(float_hook=str).decode
_decode = json.JSONDecoder(**_LOADING).raw_decode


class Document(NamedTuple):
    """`source` is the variable that it is given to, its script's id, or its attribute.

    `number` is its place among the page's documents.
    """

    source: str
    number: int
    root: Any


class _Text(NamedTuple):
    """JavaScript, in which each literal has a name, or else a `source` of JSON."""

    source: str
    text: str
    is_whole: bool = False


class Scripts:
    def __init__(self, roots: list[Element], body: str | None = None) -> None:
        self._roots, self._body = roots, body
        self._parsed: dict[int, tuple[Any, int]] = {}
        self._attributes: dict[str, list[_Text]] = {}
        self._numbers: dict[_Text, int] = {}
        self._allowance = 0

    def documents(self, needle: str = "", source: str = "") -> Iterator[Document]:
        """The documents whose text has `needle`, from one source or from all."""
        texts = [] if source[:1] == "@" else self._scripts
        if not source or _ATTRIBUTE.fullmatch(source):
            texts = [*texts, *self._in_attributes(source or "@*")]
        for text in texts:
            if source and (text.source != source if text.source else source not in text.text):
                continue
            if needle in text.text:
                yield from self._in_text(text, needle, source)

    @cached_property
    def _scripts(self) -> list[_Text]:
        if self._body is not None:
            return [_Text(RESPONSE, self._body, is_whole=True)]
        texts: list[_Text] = []
        streams: dict[str, list[str]] = {}
        for script in (script for root in self._roots for script in root.iter("script")):
            kind, text = script.get("type", "").lower(), script.text or ""
            if "ld+json" in kind:
                continue
            if "json" in kind or text[:40].lstrip()[:2] in ('{"', "[{"):
                texts.append(_Text(f"#{masked(script.get('id') or kind)}", text, is_whole=True))
            elif (chunk := _CHUNK.match(text)) and (piece := _json_at(text, chunk.end())):
                streams.setdefault(f"{chunk[1]}[]", []).append(piece[0])
            else:
                texts.append(_Text("", text))
        return texts + [_Text(name, ":" + "".join(own)) for name, own in streams.items()]

    def _in_attributes(self, name: str) -> list[_Text]:
        if name not in self._attributes:
            query = f"descendant-or-self::*/{name}[starts-with(., '{{') or starts-with(., '[')]"
            found = (one for root in self._roots for one in cast("list[Any]", root.xpath(query)))
            self._attributes[name] = [_Text(f"@{one.attrname}", str(one), True) for one in found]
        return self._attributes[name]

    def _in_text(self, own: _Text, needle: str, source: str) -> Iterator[Document]:
        text = own.text
        if own not in self._numbers:
            self._numbers[own] = (len(self._numbers) + 1) << 32
            self._allowance += MAX_REREAD * len(text)
        first = self._numbers[own]
        if own.is_whole:
            if first not in self._parsed:
                root = parse_whole(text) or _literal(text.strip().rstrip(";"))
                self._parsed[first] = _hydrated(root) if "NUXT" in own.source else root, len(text)
            if (root := self._parsed[first][0]) is not None:
                yield Document(own.source, first, root)
            return
        at, last = 0, text.rfind(needle) + _NAME_REACH
        for _ in range(MAX_LITERALS):
            match = _next_literal(own, at, needle, source) if at <= last else None
            if match is None:
                return
            start = match.start(match.lastindex or 0)
            is_named = bool(needle) and needle in text[max(0, start - _NAME_REACH) : start]
            root, at = self._parse(first + start, text, start, "" if is_named else needle)
            if root is not None:
                yield Document(own.source or _name_before(text, start), first + start, root)

    def _parse(self, number: int, text: str, start: int, needle: str) -> tuple[Any, int]:
        """The literal at an offset if it has the needle, or None, and where to look next."""
        if number not in self._parsed:
            if len(self._parsed) >= MAX_ATTEMPTS or self._allowance < 0:
                return None, len(text)
            found = _json_at(text, start) if text[start : start + 1] in "[{" else None
            if found is None:
                end = _end_of(text, start)
                if text.find(needle, start, end) < 0:
                    return None, end
                self._allowance -= end - start
                root = _literal(text[start:end])
                # Code spoils a literal for the library, but not the literals inside it.
                found = root, start + 1 if root is None else end
            self._parsed[number] = found
        root, end = self._parsed[number]
        return root if text.find(needle, start, end) >= 0 else None, end


def _next_literal(own: _Text, at: int, needle: str, source: str) -> re.Match[str] | None:
    text = own.text
    if own.source:
        if (ahead := text.find(needle, at)) < 0:
            return None
        # A stream has a document on each line.
        return _START.search(text, max(at, text.rfind("\n", at, ahead)))
    if not source:
        return _START.search(text, at)
    for name in _whole_word(source).finditer(text, at):
        gap = _GAP.match(text, name.end())
        match = _START.match(text, gap.end()) if gap else None
        if match and _name_before(text, match.start(match.lastindex or 0)) == source:
            return match
    return None


@lru_cache(maxsize=256)
def _whole_word(name: str) -> re.Pattern[str]:
    # With the name first, the search for it is as quick as `str.find`.
    return re.compile(rf"{re.escape(name)}(?![\w$])")


def parse_whole(text: str) -> Any:
    """The object or array that a text is, or None."""
    try:
        root = _decode_whole(text)
    except (ValueError, RecursionError):
        return None
    return root if isinstance(root, dict | list) else None


def masked(key: str) -> str:
    """A key without the ids in it, which differ from page to page."""
    key = re.sub(r"(?<=\().+|(?<=^[A-Z])(\w*:).+", lambda m: f"{m[1] or ''}*", key[:200])
    key = re.sub(r"[^\W_]+", lambda m: "*" if sum(map(str.isdigit, m[0])) > 2 else m[0], key)
    return "*" if "/" in key and "json" not in key else re.sub(r"\*(?:-\w{0,4}-?\*)+", "*", key)


def _json_at(text: str, start: int) -> tuple[Any, int] | None:
    # An error costs as much as the text before it, so JavaScript's own spellings are not tried.
    if text[start : start + 1] == "{" and text[start + 1 : start + 200].lstrip()[:1] not in '"}':
        return None
    try:
        return _decode(text, start)
    except (ValueError, RecursionError):
        return None


def _end_of(text: str, start: int) -> int:
    if word := _WORD.match(text, start):
        return word.end()
    depth = 0
    for part in _PART.finditer(text, start):
        mark = text[part.start()]
        depth += (mark in "[{") - (mark in "]}")
        if depth <= 0:
            return part.end()
    return len(text)


def _literal(text: str) -> Any:
    import chompjs

    if found := _json_at(text, 0):
        return found[0]
    # The library reads only objects and arrays, and knows no `!0` or `\x22`.
    wrapped = _FLAG.sub(lambda flag: flag[1] or ("false", "true")[flag[0] == "!0"], f"[{text}]")
    wrapped = _HEX_ESCAPE.sub(
        lambda escape: f"\\u00{escape[1]}" if escape[1] else escape[0], wrapped
    )
    try:
        return chompjs.parse_js_object(wrapped, loader_kwargs=_LOADING)[0]
    except (ValueError, RecursionError, IndexError):
        return None


def _name_before(text: str, start: int) -> str:
    names = _IDENTIFIER.findall(text, max(0, start - _NAME_REACH), start)
    return next((name for name in reversed(names) if name not in _PLUMBING), "script")


def _hydrated(table: Any) -> Any:
    """Nuxt's flat list, in which numbers point at other entries. Each object is given once."""
    if not isinstance(table, list):
        return table
    seen: set[int] = set()
    top: list[Any] = [0]
    pending: list[Any] = [top]
    for node in pending:
        keys: Iterable[Any] = node if isinstance(node, dict) else range(len(node))
        for key in keys:
            at = node[key]
            is_new = type(at) is int and 0 <= at < len(table) and at not in seen
            node[key] = entry = table[at] if is_new else None
            if isinstance(entry, dict | list):
                seen.add(at)
                node[key] = entry.copy()
                pending.append(node[key])
    return top
