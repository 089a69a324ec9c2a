"""Small summaries of a page that tell its template, its variety and its near-duplicates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import shake_128
from typing import Self
from urllib.parse import parse_qsl, urlsplit
from zlib import crc32

import numpy as np

from scrapy_srv.page import Element, Page

_HASHES = 128
_MULTIPLIERS, _OFFSETS = np.frombuffer(shake_128().digest(16 * _HASHES), "<u8").reshape(2, -1)
_UNSEEN = frozenset({"script", "style", "noscript", "template", "link", "meta", "path"})
_CAPTIONS = frozenset({"th", "dt", "label", "h2", "h3", "h4"})
_DIGIT = re.compile(r"\d")
_MAX_TITLE = 200


@dataclass(frozen=True)
class Sketch:
    """MinHash signatures: two agree in about the share of features that their pages share."""

    title: str
    layout: bytes
    """Which kinds of element sit in which."""
    detail: bytes
    """The layout and its captions ("Weight:"), which differ within a template."""
    words: bytes
    """The text."""

    @classmethod
    def of(cls, page: Page) -> Self:
        kinds: dict[Element | None, str] = {}
        layout, captions, texts = set(), set(), set()
        for element in page.iter():
            if element.tail:
                texts.add(element.tail)
            if element.tag in _UNSEEN:
                continue
            kinds[element] = kind = _kind(element)
            layout.add(f"{kinds.get(element.getparent())}>{kind}")
            if text := (element.text or "").strip():
                texts.add(text)
                if len(text) < 40 and (element.tag in _CAPTIONS or text.endswith(":")):
                    captions.add(text)
        for value in page.data.values() if page.json is not None else ():
            layout.add(">".join(value.path))
            texts.add(f"{value.path[-1]} {value.raw}")
        return cls(
            title=page.title[:_MAX_TITLE],
            layout=_signature(layout),
            detail=_signature(layout | captions),
            words=_signature(pair for text in texts for pair in _word_pairs(text)),
        )


def likeness(signature: bytes, others: Sequence[bytes]) -> list[float]:
    """The Jaccard similarity, estimated, of `signature` to each of the others."""
    table = np.frombuffer(b"".join(others), "<u4").reshape(-1, _HASHES)
    shares: list[float] = (table == np.frombuffer(signature, "<u4")).mean(axis=1).tolist()
    return shares


def url_shape(url: str) -> str:
    """What the URLs of one template tend to share: `/shop/lamp-2?ref=x` gives `/shop/*?ref`."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "/"
    steps = [step for step in parts.path.split("/") if step]
    kept = steps[:1] if len(steps) > 1 and not _DIGIT.search(steps[0]) else []
    path = "/" + "/".join(kept + ["*"] * (len(steps) - len(kept)))
    names = sorted({name for name, _ in parse_qsl(parts.query)})
    return f"{path}?{'&'.join(names)}" if names else path


def _kind(element: Element) -> str:
    """The tag and its first names, but for numbered ones, which belong to one page."""
    names = f"{element.get('class', '')} {element.get('id', '')}".split(maxsplit=8)
    return ".".join([element.tag, *[name for name in names if not _DIGIT.search(name)][:2]])


def _word_pairs(text: str) -> Iterable[str]:
    words = text.split()
    return map(" ".join, zip(words, [*words[1:], ""], strict=False))


def _signature(features: Iterable[str]) -> bytes:
    hashes = np.fromiter({crc32(feature.encode()) for feature in features}, np.uint64)
    lowest = np.full(_HASHES, 2**32 - 1, np.uint64)
    for start in range(0, len(hashes), 2048):
        mixed = (hashes[start : start + 2048, None] * (_MULTIPLIERS | 1) + _OFFSETS) >> 32
        lowest = np.minimum(lowest, mixed.min(axis=0))
    return lowest.astype("<u4").tobytes()
