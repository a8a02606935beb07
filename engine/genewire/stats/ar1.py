"""A first-order autoregression over uneven steps, measured with error, as a plain regression.

A level that keeps the share ``a`` of itself over a step of length 1, and is driven by a ``u`` that
holds still, moves over a step of length ``t`` as::

    x' = a^t x + (1 - a^t) / (1 - a) u + e,    var e = (1 - a^2t) / (1 - a^2) innovation

This is the Ornstein-Uhlenbeck process sampled at uneven times (Jones 1981, "Fitting a continuous
time autoregression to discrete data"). If ``y = x + error`` is measured, ``y' - a^t y`` is linear
in ``u``, and an error enters the step that ends there and, times ``-a^t``, the next. So the
residuals have a tridiagonal covariance, whose Cholesky factor whitens them in linear time.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genewire.arrays import BoolArray, FloatArray
from genewire.jit import kernel

_ROWS_AT_ONCE = 8


def geometric_sum(ratio: FloatArray | float, length: FloatArray | float) -> FloatArray:
    """``1 + ratio + ... + ratio^(length - 1)``, for any real length.

    >>> geometric_sum(np.array([0.0, 0.5, 1.0]), 3.0)
    array([1.  , 1.75, 3.  ])
    """
    at_one = ratio == 1
    return np.where(at_one, length, (1 - ratio**length) / np.where(at_one, 1, 1 - ratio))


@dataclass(frozen=True, eq=False)
class Ar1:
    """One process, or several along a first axis. The last axis runs over the steps."""

    decay: FloatArray
    """``a^t``: the share of a level that is left after the step."""
    gain: FloatArray
    """What a drive of 1 adds over the step."""
    diagonal: FloatArray
    below: FloatArray
    """With ``diagonal``, the Cholesky factor of the residuals' covariance."""

    @classmethod
    def over(
        cls,
        lengths: FloatArray,
        continues: BoolArray,
        coefficient: FloatArray | float,
        *,
        innovation: FloatArray | float = 1.0,
        error_before: FloatArray | float = 0.0,
        error_after: FloatArray | float = 0.0,
    ) -> Self:
        """The process with the ``coefficient`` ``a``; a column of them gives several.

        ``continues`` says which steps start where the one before ended. The errors are the
        variances of the measurements at a step's two ends. All broadcast against the steps.
        """
        decay = coefficient**lengths
        variance = innovation * geometric_sum(coefficient**2, lengths)
        diagonal = np.array(variance + error_after + decay**2 * error_before, order="C")
        below = np.zeros_like(diagonal) - decay * error_before * continues
        _cholesky(np.atleast_2d(diagonal), np.atleast_2d(below))
        return cls(decay, geometric_sum(coefficient, lengths), diagonal, below)

    @property
    def log_determinant(self) -> FloatArray:
        """Of the residuals' covariance."""
        return np.asarray(2 * np.log(self.diagonal).sum(axis=-1))

    def whiten(self, rows: FloatArray, *, overwrite: bool = False) -> FloatArray:
        """Rows with independent residuals of variance 1. Several processes take a block each."""
        white = np.array(rows, order="C", copy=None if overwrite else True)
        diagonal, below = np.atleast_2d(self.diagonal, self.below)
        _solve(white.reshape(len(diagonal), -1, diagonal.shape[1]), diagonal, below)
        return white


@kernel()
def _cholesky(diagonal: FloatArray, below: FloatArray) -> None:
    """Factorise tridiagonal matrices in place."""
    for process in range(diagonal.shape[0]):
        pivot = 1.0
        for step in range(diagonal.shape[1]):
            below[process, step] /= pivot
            pivot = np.sqrt(diagonal[process, step] - below[process, step] ** 2)
            diagonal[process, step] = pivot


@kernel()
def _solve(rows: FloatArray, diagonal: FloatArray, below: FloatArray) -> None:
    for process in range(rows.shape[0]):
        # A step waits for the one before it, so several rows advance side by side.
        for first in range(0, rows.shape[1], _ROWS_AT_ONCE):
            some = rows[process, first : first + _ROWS_AT_ONCE]
            for step in range(rows.shape[2]):
                scale, pull = 1 / diagonal[process, step], below[process, step]
                for row in range(len(some)):
                    before = some[row, step - 1] if step else 0.0
                    some[row, step] = (some[row, step] - pull * before) * scale
