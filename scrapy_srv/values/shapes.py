"""The look of a value, without its content."""

import re

_SHAPES = re.compile(r"(\d+(?:[.,]\d+)*)|([^\W\d_]+(?:[\s'’.&-]+[^\W\d_]+)*)|\s+")
_DIGIT = re.compile(r"\d")
_WORDS = re.compile(r"[^\W\d_]+(?:[\s'’.&-]+[^\W\d_]+)*")
_LONG, _CODE = 120, 40


def value_shape(value: object) -> str:
    """`$9` for `$1,299.00`, `a9,9` for `June 29, 2010`: runs of words, numbers and marks."""
    text = str(value)
    if len(text) > _LONG:
        return "long text"
    shape = _SHAPES.sub(lambda match: "9" if match[1] else "a" if match[2] else "", text)
    return shape if len(shape) <= 8 else "mixed text"


def token_shapes(text: str) -> str:
    """As `value_shape`, but with the number of each run's digits: `999-9999` for `555-0100`."""
    if len(text) > _CODE:
        return "a9" if _DIGIT.search(text) else "a"
    return _DIGIT.sub("9", _WORDS.sub("a", text))
