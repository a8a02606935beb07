"""The array types that the engine passes around, and even samples of an array."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
SingleArray = NDArray[np.float32]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
Item = TypeVar("Item", bound=np.generic)


def spread(count: int, most: int) -> IntArray:
    """At most so many of ``count`` positions, evenly apart.

    >>> spread(9, 3)
    array([0, 4, 8])
    """
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def thin(values: NDArray[Item], most: int) -> NDArray[Item]:
    """At most so many of an array's rows, evenly apart."""
    return values[spread(len(values), most)] if len(values) > most else values
