"""The look of a value, without its content."""

import re

_SHAPES = re.compile(r"(\d+(?:[.,]\d+)*)|([^\W\d_]+(?:[\s'’.&-]+[^\W\d_]+)*)|\s+")
_LONG = 120


def value_shape(value: object) -> str:
    """`$9` for `$1,299.00`, `a9,9` for `June 29, 2010`: runs of words, numbers and marks."""
    text = str(value)
    if len(text) > _LONG:
        return "long text"
    shape = _SHAPES.sub(lambda match: "9" if match[1] else "a" if match[2] else "", text)
    return shape if len(shape) <= 8 else "mixed text"
