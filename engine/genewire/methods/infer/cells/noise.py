"""How much of a gene's variance is the luck of which molecules were caught.

It is most of a regulator's, so a bias of a few percent in it would double or halve the rest. Each
Poisson count therefore gets a number whose mean is the variance of its level, whatever the rate.
Levels that were normalised before the upload still show their counts, as multiples of each cell's
lowest. Where they do not, no noise is known, and fewer edges are called.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from genewire.arrays import FloatArray, thin
from genewire.methods.infer.cells.confounders import CellBlock
from genewire.prepare.cells import Cells

_PROBED_CELLS = 50
_LOG_BASES = np.log([np.e, 2.0, 10.0]).tolist()
_WHOLE, _MOST_JUDGED = 0.1, 20
_FEW = 24
_COUNTS, _RATES = np.arange(4 * _FEW), np.geomspace(0.02, 2 * _FEW, 50)
_POISSON = np.exp(np.outer(_COUNTS, np.log(_RATES)) - _RATES - gammaln(_COUNTS + 1)[:, None])
_FROM_RATES_TO_COUNTS = np.linalg.pinv(_POISSON[1:_FEW], rcond=1e-3)


@dataclass(frozen=True, eq=False)
class CountingNoise:
    molecules: FloatArray
    """What one comes to in each cell, before any logarithm; zero if that is unknown."""
    log_base: float
    """The natural logarithm of the levels' base, or zero if they are no logs."""

    @classmethod
    def of(cls, cells: Cells) -> Self:
        source, own_base = cells.source, float(np.log(2)) * cells.logs
        if source.scale == "counts":
            return cls(1 / cells.size_factors, own_base)
        for base in _LOG_BASES if source.scale == "log" else [0.0]:
            if _shows_counts(cells, base):
                lowest = np.concatenate(
                    [
                        np.minimum.reduceat(block.data, block.indptr[:-1])
                        for _, block in source.cell_blocks(cells.columns)
                    ]
                )
                return cls(_unlogged(lowest, base) / cells.size_factors, base or own_base)
        return cls(np.zeros(len(cells.columns)), 0.0)

    def squares(self, levels: "csr_array[np.float64]", block: CellBlock) -> "csr_array[np.float64]":
        """What it adds to the square of each residual of the block."""
        cell = np.repeat(np.arange(len(block.cells)), np.diff(levels.indptr))
        molecules, linear = self.molecules[block.cells], _unlogged(levels.data, self.log_base)
        luck = linear * molecules[cell]
        if self.log_base:
            counts = np.rint(linear / molecules[cell]).clip(0, _FEW).astype(np.int64)
            luck = luck / (1 + linear) ** 2 + _beyond_delta_method(molecules)[cell, counts]
            luck /= self.log_base**2
        luck *= (1 - np.vecdot(block.basis, block.basis))[cell]
        return csr_array((luck, levels.indices, levels.indptr), shape=levels.shape)


def _beyond_delta_method(molecules: FloatArray) -> FloatArray:
    """Cells by counts up to ``_FEW``: what that method misses of the variance of a logarithm."""
    linear = np.outer(molecules, _COUNTS)
    logs, delta = np.log1p(linear), linear * molecules[:, None] / (1 + linear) ** 2
    missed = (logs**2 - delta) @ _POISSON - (logs @ _POISSON) ** 2
    return np.pad(missed @ _FROM_RATES_TO_COUNTS, ((0, 0), (1, 1)))


def _shows_counts(cells: Cells, log_base: float) -> bool:
    block = cells.source.cells(thin(cells.columns, _PROBED_CELLS))
    linear = _unlogged(block.data, log_base)
    lowest = np.minimum.reduceat(linear, block.indptr[:-1])
    counts = linear / np.repeat(lowest, np.diff(block.indptr))
    counts = counts[(counts > 1 + _WHOLE) & (counts < _MOST_JUDGED)]
    return bool(np.sum(np.abs(counts - np.rint(counts)) < _WHOLE) > 0.9 * len(counts))


def _unlogged(levels: FloatArray, log_base: float) -> FloatArray:
    return np.expm1(np.minimum(levels * log_base, 200)) if log_base else levels
