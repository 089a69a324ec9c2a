"""What saved structs share: bounded numbers, arrays, and the way to and from plain data."""

from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
from msgspec import Meta

MAX_NUMBER = 10**9
"""No saved number is large enough to overflow in use."""

Weight: TypeAlias = Annotated[float, Meta(gt=-MAX_NUMBER, lt=MAX_NUMBER)]
Size: TypeAlias = Annotated[float, Meta(ge=0, lt=MAX_NUMBER)]
Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Count: TypeAlias = Annotated[int, Meta(ge=0, lt=2**53)]

Saved = TypeVar("Saved")


def to_plain(value: object) -> Any:
    """Structs and dataclasses as dicts, and arrays as lists."""
    return msgspec.to_builtins(value, enc_hook=lambda array: array.tolist())


def from_plain(data: object, kind: type[Saved]) -> Saved:
    """Raises ValueError, with the place of the fault, if the data is not of this kind."""
    try:
        return msgspec.convert(data, kind, dec_hook=_array)
    except (msgspec.ValidationError, ArithmeticError, LookupError) as error:
        raise ValueError(str(error)) from error


def _array(kind: type, data: Any) -> Any:
    import numpy as np

    array = np.array(data, dtype=float)
    if not (np.abs(array) < MAX_NUMBER).all():
        raise ValueError("a number is too large")
    return array
